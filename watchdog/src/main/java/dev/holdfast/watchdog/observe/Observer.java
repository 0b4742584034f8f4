package dev.holdfast.watchdog.observe;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.ThreadOwner;
import dev.holdfast.common.rpc.SocketState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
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

  private final ThreadOwner loopThread = new ThreadOwner();
  private final NodePaths paths;
  private final Optional<PluginClient> plugin;
  private final PodResourcesPoll podResources;
  private final PodListPoll podList;
  private final OtherSockets otherSockets;
  private final Supplier<Optional<NodeView>> node;
  private final ThirdPartySource thirdParty;
  private final InstantSource clock;

  /** {@code plugin} is empty when the watchdog watches a third-party plugin. */
  public Observer(
      NodePaths paths,
      Optional<PluginClient> plugin,
      PodResourcesPoll podResources,
      PodListPoll podList,
      Supplier<Optional<NodeView>> node,
      ThirdPartySource thirdParty,
      Consumer<List<KubeletView.OtherSocket>> socketsListed,
      InstantSource clock) {
    this.paths = paths;
    this.plugin = plugin;
    this.podResources = podResources;
    this.podList = podList;
    this.otherSockets = new OtherSockets(paths.pluginDir(), socketsListed);
    this.node = node;
    this.thirdParty = thirdParty;
    this.clock = clock;
  }

  public Observation observe(
      Predicate<Observation> needsCheckpoint, Optional<String> stateFailure) {
    loopThread.check();
    PluginView pluginView = plugin.map(PluginClient::probe).orElseGet(PluginView.ThirdParty::new);
    KubeletView kubelet = observeKubelet(pluginView);
    ThirdPartyView others = thirdParty.observe(kubelet);
    Observation basic =
        new Observation(clock.instant(), pluginView, kubelet, node.get(), others, stateFailure);
    if (basic.sent().stream().anyMatch(basic::differsFrom)) {
      // The plugin may have sent a new list between its answer and the kubelet's.
      pluginView =
          plugin
              .map(PluginClient::probe)
              .filter(view -> view.answer().isPresent())
              .orElse(pluginView);
      basic = new Observation(basic.now(), pluginView, kubelet, basic.node(), others, stateFailure);
    }
    boolean withCheckpoint = needsCheckpoint.test(basic);
    if (!withCheckpoint && basic.sent().stream().noneMatch(basic::differsFrom)) {
      return basic;
    }
    // Only a wrong count is worth reading the checkpoint's counts and connecting to other plugins'
    // sockets.
    KubeletView detailed =
        kubelet.with(otherSockets.live(), withCheckpoint ? readCheckpoint() : Optional.empty());
    return new Observation(basic.now(), pluginView, detailed, basic.node(), others, stateFailure);
  }

  private KubeletView observeKubelet(PluginView pluginView) {
    SocketState state = SocketState.of(paths.kubeletSocket());
    PodResourcesPoll.Result allocatable =
        podResources.poll(state == SocketState.LISTENING, clock.instant());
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
        holders);
  }

  private Optional<Map<String, Integer>> readCheckpoint() {
    try {
      return Optional.of(Checkpoint.healthyCounts(paths.pluginDir()));
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
