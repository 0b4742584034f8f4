package dev.holdfast.watchdog;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.DirectoryWatch;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.node.LiveSockets;
import dev.holdfast.common.node.OwnerLock;
import dev.holdfast.common.node.ReleaseDirectory;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.settings.NodePaths;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.watchdog.act.LateStart;
import dev.holdfast.watchdog.act.Remediator;
import dev.holdfast.watchdog.act.RestartBudget;
import dev.holdfast.watchdog.act.RolloutGate;
import dev.holdfast.watchdog.act.ServingMarker;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Reason;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.observe.Observer;
import dev.holdfast.watchdog.observe.PluginClient;
import dev.holdfast.watchdog.observe.PodListPoll;
import dev.holdfast.watchdog.observe.PodResourcesPoll;
import dev.holdfast.watchdog.status.AdminRequests;
import dev.holdfast.watchdog.status.AdminSocket;
import dev.holdfast.watchdog.status.HttpEndpoints;
import dev.holdfast.watchdog.status.NodeStatus;
import dev.holdfast.watchdog.status.StatusStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The watching process, wired by hand. */
public final class Watchdog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
  // Events come in bursts, and the plugin needs the processor first.
  private static final Duration GATHER = Duration.ofMillis(100);
  // A process that has just made a socket may exit without a trace in the directory.
  private static final Duration FOLLOW_UP = Duration.ofSeconds(1);

  private final Duration pollInterval;
  private final Wakeup alarm = new Wakeup();
  private final AtomicBoolean directoryChanged = new AtomicBoolean();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final StatusStore board;
  private final PodResourcesPoll podResources;
  private final Loop loop;
  private final RolloutGate gate;
  private final ServingMarker gateFile;
  private boolean gateOpen;
  private final int httpPort;
  private volatile boolean stopping;

  /** Fails with a message for the user if a port, a socket or the credentials cannot be used. */
  public Watchdog(Settings settings, InstantSource clock) throws IOException {
    NodePaths paths = settings.paths();
    pollInterval = settings.pollInterval();
    board = new StatusStore(clock);
    Instant started = clock.instant();
    try {
      httpPort = own(new HttpEndpoints(settings.httpPort(), board)).port();
    } catch (IOException e) {
      throw new IOException(
          "Cannot listen on port "
              + settings.httpPort()
              + ": "
              + Text.cause(e)
              + ". Set WATCHDOG_HTTP_PORT, and the probes, to a free one.");
    }
    UnixRpc rpc = own(new UnixRpc());
    Optional<Cluster> cluster = connect(settings, clock, alarm).map(this::own);
    Optional<PluginClient> plugin =
        settings.ownPlugin()
            ? Optional.of(own(new PluginClient(rpc, paths.controlSocket(), clock, alarm::ring)))
            : Optional.empty();
    podResources = own(new PodResourcesPoll(rpc, settings.podResourcesSocket()));

    gateFile = new ServingMarker(paths.controlSocket());
    gateOpen = gateFile.exists();
    Callable<PodList> podList = () -> PodList.ask(rpc, settings.podResourcesSocket());
    // The chart gives the watchdog alone a directory of its own.
    StateDirectory state =
        settings.ownPlugin()
            ? ReleaseDirectory.of(paths, () -> podList.call().pods())
            : new StateDirectory(paths.stateDir());
    gate =
        new RolloutGate(
            paths.release(),
            () -> anotherPodListens(paths, rpc),
            () -> OwnerLock.isHeld(state.path()),
            started);
    HighestCounts peaks = new HighestCounts(state.open("counts.json"));
    loop =
        new Loop(
            settings.policy(),
            new Observer(
                paths,
                plugin,
                podResources,
                new PodListPoll(podList),
                () -> cluster.flatMap(connected -> connected.node().view()),
                clock),
            new Expectations(settings.expect(), peaks, new PciCounter(paths.hostRoot())),
            new Remediator(
                plugin,
                cluster.flatMap(Cluster::pods),
                new RestartBudget(
                    settings.restartBudget(), state.open("budget.json"), InstantSource.system()),
                this::stop),
            state,
            new LateStart(
                state.open("kubelet.json"), () -> Directories.identity(paths.kubeletSocket())),
            plugin,
            cluster,
            clock.instant());
    Path admin = AdminSocket.beside(paths.controlSocket());
    try {
      own(
          new AdminSocket(
              admin,
              new AdminRequests(board, alarm::ring, peaks, plugin, () -> podList.call().holdings())
                  ::answer));
    } catch (IOException e) {
      LOG.warn("The status command will not work: cannot listen on {}: {}", admin, Text.cause(e));
    }
    List<Path> directories =
        Stream.of(paths.kubeletSocket(), settings.podResourcesSocket(), admin)
            .map(socket -> requireNonNull(socket.toAbsolutePath().getParent()))
            .distinct()
            .toList();
    own(
        new DirectoryWatch(
            directories,
            () -> {
              directoryChanged.set(true);
              alarm.ring();
            }));
  }

  /** Turns the loop until {@link #stop} is called. Fails if this pod must hold up a rollout. */
  public void run() throws InterruptedException, IOException {
    while (!stopping) {
      boolean followUp = directoryChanged.getAndSet(false);
      NodeStatus situation = loop.turn(gateOpen);
      Optional<Duration> gateDue =
          gateOpen ? Optional.empty() : Optional.of(judgeRollout(situation));
      Duration poll =
          followUp ? Durations.min(FOLLOW_UP, pollInterval) : podResources.stretch(pollInterval);
      Duration wait =
          Stream.of(situation.verdict().lookAgain(), gateDue)
              .flatMap(Optional::stream)
              .reduce(poll, Durations::min);
      board.post(situation, wait);
      if (alarm.await(wait) && !stopping) {
        Thread.sleep(GATHER);
      }
    }
  }

  public void stop() {
    stopping = true;
    alarm.ring();
  }

  public int httpPort() {
    return httpPort;
  }

  @Override
  public void close() {
    while (!opened.isEmpty()) {
      try {
        opened.pop().close();
      } catch (Exception e) {
        LOG.debug("Closing failed: {}", Text.cause(e));
      }
    }
  }

  /** Gives how soon the loop must turn again. */
  private Duration judgeRollout(NodeStatus situation) throws IOException {
    return switch (gate.judge(situation.seen(), situation.verdict())) {
      case RolloutGate.Open _ -> {
        gateOpen = true;
        gateFile.create();
        yield Duration.ZERO;
      }
      case RolloutGate.Waiting(Duration atMost) -> atMost;
      case RolloutGate.Refused(String why) -> {
        loop.tell(new NodeEvent(Reason.ROLLOUT_STALLED, why));
        throw new IOException("Exiting, because this pod has not taken over");
      }
    };
  }

  /**
   * The pod's own plugin shares its PID namespace, so a listener without a PID is another pod's.
   */
  private static boolean anotherPodListens(NodePaths paths, UnixRpc rpc) {
    try {
      return LiveSockets.in(paths.pluginDir()).stream()
          .anyMatch(socket -> rpc.listenerPid(socket).isEmpty());
    } catch (IOException e) {
      return false;
    }
  }

  private static Optional<Cluster> connect(Settings settings, InstantSource clock, Wakeup alarm)
      throws IOException {
    if (settings.api().isEmpty()) {
      LOG.warn(
          "KUBERNETES_SERVICE_HOST is not set, so the Node is unknown and events are only logged");
      return Optional.empty();
    }
    try {
      return Optional.of(Cluster.connect(settings.api().get(), settings, clock, alarm::ring));
    } catch (IOException e) {
      throw new IOException(
          "Cannot use the service account: "
              + Text.cause(e)
              + ". Mount its token in the watchdog's container.");
    }
  }

  private <T extends AutoCloseable> T own(T resource) {
    opened.push(resource);
    return resource;
  }
}
