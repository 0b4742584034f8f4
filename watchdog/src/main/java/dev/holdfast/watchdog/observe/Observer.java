package dev.holdfast.watchdog.observe;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.ThreadOwner;
import dev.holdfast.common.rpc.SocketState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Gathers an {@link Observation}. It and its parts keep state, and only one thread may use them.
 */
public final class Observer {
  /** Observes other vendors' sockets and slices. */
  public interface ThirdPartySource {
    ThirdPartySource NONE = _ -> ThirdPartyView.NONE;

    ThirdPartyView observe(KubeletView kubelet);

    /** The host's directories that it reads. */
    default List<Path> directories() {
      return List.of();
    }
  }

  /** The Node, and the safeguards that the API server and the state directory decide on. */
  public record Surroundings(
      Optional<NodeView> node, Map<Safeguard, Safeguard.Health> safeguards) {}

  private final ThreadOwner loopThread = new ThreadOwner();
  private final NodePaths paths;
  private final Optional<PluginClient> plugin;
  private final PodResourcesPoll podResources;
  private final PodListPoll podList;
  private final OtherSockets otherSockets;
  private final Supplier<Surroundings> surroundings;
  private final Instant bootedAt;
  private final ThirdPartySource thirdParty;
  private final InstantSource clock;

  /** {@code plugin} is empty when the watchdog watches a third-party plugin. */
  public Observer(
      NodePaths paths,
      Optional<PluginClient> plugin,
      PodResourcesPoll podResources,
      PodListPoll podList,
      Supplier<Surroundings> surroundings,
      Instant bootedAt,
      ThirdPartySource thirdParty,
      Predicate<List<KubeletView.OtherSocket>> anyPluginEnded,
      InstantSource clock) {
    this.paths = paths;
    this.plugin = plugin;
    this.podResources = podResources;
    this.podList = podList;
    this.otherSockets = new OtherSockets(paths.pluginDir(), anyPluginEnded);
    this.surroundings = surroundings;
    this.bootedAt = bootedAt;
    this.thirdParty = thirdParty;
    this.clock = clock;
  }

  public Observation observe(Predicate<Observation> needsCheckpoint) {
    loopThread.check();
    PluginView pluginView = plugin.map(PluginClient::probe).orElseGet(PluginView.ThirdParty::new);
    KubeletView kubelet = observeKubelet(pluginView);
    ThirdPartyView others = thirdParty.observe(kubelet);
    Surroundings around = surroundings.get();
    Map<Safeguard, Safeguard.Health> safeguards = new HashMap<>(around.safeguards());
    safeguards.put(Safeguard.POD_RESOURCES, podResources.health(kubelet.state()));
    Observation seen =
        new Observation(
            clock.instant(),
            pluginView,
            kubelet,
            around.node(),
            others,
            safeguards,
            Optional.empty(),
            bootedAt);
    if (seen.sent().stream().anyMatch(seen::differsFrom)) {
      // The plugin may have sent a new list between its answer and the kubelet's.
      pluginView =
          plugin
              .map(PluginClient::probe)
              .filter(view -> view.answer().isPresent())
              .orElse(pluginView);
      seen = seen.with(pluginView, kubelet, Optional.empty());
    }
    // The costly checks run only when something is wrong: reading the checkpoint's counts,
    // connecting to other plugins' sockets, and reading /proc for each of the plugin's threads.
    boolean differs = seen.sent().stream().anyMatch(seen::differsFrom);
    boolean withCheckpoint = needsCheckpoint.test(seen);
    if (differs || withCheckpoint) {
      kubelet =
          kubelet.with(otherSockets.live(), withCheckpoint ? readCheckpoint() : Optional.empty());
    }
    boolean serves =
        seen.status().isPresent()
            && !differs
            && seen.sent().stream().allMatch(each -> each.getStreaming() || each.getDormant());
    return seen.with(
        pluginView,
        kubelet,
        plugin.filter(_ -> !serves).flatMap(client -> client.process().sample()));
  }

  private KubeletView observeKubelet(PluginView pluginView) {
    SocketState state = SocketState.of(paths.kubeletSocket());
    PodResourcesPoll.Result allocatable = podResources.poll();
    Optional<Path> deletedMount =
        Stream.concat(
                Stream.of(
                    paths.pluginDir(), podResources.socket().resolveSibling("."), paths.stateDir()),
                thirdParty.directories().stream())
            .map(Path::normalize)
            .filter(Directories::isDeletedMount)
            .findFirst();
    otherSockets.refresh(clock.instant());
    KubeletView.Holders holders =
        podList.refresh(pluginView, allocatable.listed().isPresent(), clock.instant());
    return new KubeletView(
        paths.kubeletSocket(),
        state,
        allocatable.listed(),
        allocatable.timedOut(),
        List.of(),
        Optional.empty(),
        deletedMount,
        podList.latest(),
        holders,
        otherSockets.lastExit());
  }

  private Optional<Map<String, Integer>> readCheckpoint() {
    try {
      return Optional.of(Checkpoint.healthyCounts(paths.pluginDir()));
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
