package dev.holdfast.watchdog.observe;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.settings.NodePaths;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Takes one look at the plugin, the kubelet and the Node. */
public final class Observer {

  private final NodePaths paths;
  private final Optional<PluginClient> plugin;
  private final PodResourcesPoll podResources;
  private final PodListPoll podList;
  private final OtherSockets neighbours;
  private final Supplier<Optional<NodeView>> node;
  private final InstantSource clock;

  /** Without a {@code plugin}, it looks at whichever plugins the node has. */
  public Observer(
      NodePaths paths,
      Optional<PluginClient> plugin,
      PodResourcesPoll podResources,
      PodListPoll podList,
      Supplier<Optional<NodeView>> node,
      InstantSource clock) {
    this.paths = paths;
    this.plugin = plugin;
    this.podResources = podResources;
    this.podList = podList;
    this.neighbours = new OtherSockets(paths.pluginDir());
    this.node = node;
    this.clock = clock;
  }

  /** {@code guarded} are the resources of other vendors' plugins that are to be judged. */
  public Observation look(Set<String> guarded, Optional<String> stateFailure) {
    PluginView pluginView = plugin.map(PluginClient::look).orElseGet(PluginView.Foreign::new);
    SocketState state = SocketState.of(paths.kubeletSocket());
    Optional<Map<String, HealthyIds>> listed =
        podResources.listed(state == SocketState.LISTENING, clock.instant());
    Optional<Path> deleted =
        Stream.of(paths.pluginDir(), podResources.socket().resolveSibling("."), paths.stateDir())
            .map(Path::normalize)
            .filter(Directories::isDeletedMount)
            .findFirst();
    neighbours.look(clock.instant());
    Optional<PodList> pods =
        plugin.isEmpty()
            ? Optional.empty()
            : podList.look(pluginView.answer(), listed.isPresent(), clock.instant());
    Observation plain =
        new Observation(
            clock.instant(),
            pluginView,
            new KubeletView(
                paths.kubeletSocket(),
                state,
                listed,
                podResources.isStalled(),
                List.of(),
                Optional.empty(),
                deleted,
                pods),
            node.get(),
            stateFailure);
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
    Optional<Set<String>> checkpointed = guardedIsOff ? checkpointed() : Optional.empty();
    return new Observation(
        plain.now(),
        pluginView,
        new KubeletView(
            paths.kubeletSocket(),
            state,
            listed,
            podResources.isStalled(),
            neighbours.live(),
            checkpointed,
            deleted,
            pods),
        plain.node(),
        stateFailure);
  }

  private static boolean isOff(ResourceStatus resource, Observation seen) {
    return seen.kubelet().listed().isPresent()
        ? !seen.kubelet()
            .tally(resource.getName())
            .equals(new HealthyIds(resource.getHealthy(), resource.getHealthyDigest()))
        : seen.nodeCount(resource.getName()).orElse(resource.getHealthy()) != resource.getHealthy();
  }

  /**
   * Healthy devices in the checkpoint, and none in the kubelet's memory, mean a lost plugin and not
   * sick hardware.
   */
  private Optional<Set<String>> checkpointed() {
    try {
      return Optional.of(Checkpoint.listed(paths.pluginDir(), Set.of()).keySet());
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
