package dev.holdfast.watchdog.observe;

import dev.holdfast.common.files.Folders;
import dev.holdfast.common.kubelet.Tally;
import dev.holdfast.common.names.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.settings.NodePaths;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one look at the plugin, the kubelet and the Node. */
public final class Observer {
  private static final Logger LOG = LoggerFactory.getLogger(Observer.class);

  private final NodePaths paths;
  private final Optional<PluginLink> plugin;
  private final PodResourcesPoll podResources;
  private final Supplier<Optional<NodeView>> node;
  private final InstantSource clock;

  /** Without a {@code plugin}, it looks at whichever plugins the node has. */
  public Observer(
      NodePaths paths,
      Optional<PluginLink> plugin,
      PodResourcesPoll podResources,
      Supplier<Optional<NodeView>> node,
      InstantSource clock) {
    this.paths = paths;
    this.plugin = plugin;
    this.podResources = podResources;
    this.node = node;
    this.clock = clock;
  }

  /** {@code guarded} are the resources of other vendors' plugins that are to be judged. */
  public Observation look(Set<String> guarded) {
    PluginView pluginView = plugin.map(PluginLink::look).orElseGet(PluginView.Foreign::new);
    SocketState state = SocketState.of(paths.kubeletSocket());
    Optional<Map<String, Tally>> listed =
        podResources.listed(state == SocketState.LISTENING, clock.instant());
    Optional<Path> deleted =
        Stream.of(paths.pluginDir(), podResources.socket().resolveSibling("."), paths.stateDir())
            .map(Path::normalize)
            .filter(Folders::isDeletedMount)
            .findFirst();
    Observation plain =
        new Observation(
            clock.instant(),
            pluginView,
            new KubeletView(
                paths.kubeletSocket(), state, listed, List.of(), Optional.empty(), deleted),
            node.get());
    List<ResourceStatus> served =
        plain.status().map(PluginStatus::getResourcesList).orElse(List.of());
    boolean guardedIsOff =
        plugin.isEmpty()
            && guarded.stream()
                .anyMatch(
                    name -> plain.kubeletCount(name).orElse(plain.nodeCount(name).orElse(1)) == 0);
    if (!guardedIsOff && served.stream().noneMatch(resource -> isOff(resource, plain))) {
      return plain;
    }
    Optional<Set<String>> checkpointed =
        guardedIsOff ? Checkpoint.healthyResources(paths.pluginDir()) : Optional.empty();
    return new Observation(
        plain.now(),
        pluginView,
        new KubeletView(
            paths.kubeletSocket(), state, listed, neighbours(served), checkpointed, deleted),
        plain.node());
  }

  private static boolean isOff(ResourceStatus resource, Observation seen) {
    return seen.kubelet().listed().isPresent()
        ? !seen.kubelet()
            .tally(resource.getName())
            .equals(new Tally(resource.getHealthy(), resource.getHealthyDigest()))
        : seen.nodeCount(resource.getName()).orElse(resource.getHealthy()) != resource.getHealthy();
  }

  /** It connects and never calls: a second ListAndWatch would steal another plugin's updates. */
  private List<KubeletView.Neighbour> neighbours(List<ResourceStatus> served) {
    List<KubeletView.Neighbour> neighbours = new ArrayList<>();
    try {
      for (String name : Folders.names(paths.pluginDir())) {
        Path socket = paths.pluginDir().resolve(name);
        if (!name.equals(SocketNames.KUBELET)
            && !SocketNames.isOurs(name)
            && !Files.isRegularFile(socket)
            && SocketState.of(socket) == SocketState.LISTENING) {
          Set<String> newerThan =
              served.stream()
                  .map(ResourceStatus::getSocket)
                  .filter(ours -> created(socket) >= created(paths.pluginDir().resolve(ours)))
                  .collect(Collectors.toSet());
          neighbours.add(
              new KubeletView.Neighbour(name, Folders.identity(socket).orElse(""), newerThan));
        }
      }
    } catch (IOException e) {
      LOG.debug("Cannot list {}: {}", paths.pluginDir(), Text.cause(e));
    }
    return neighbours;
  }

  private static long created(Path socket) {
    return socket.toFile().lastModified();
  }
}
