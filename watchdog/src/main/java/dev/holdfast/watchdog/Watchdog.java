package dev.holdfast.watchdog;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.boot.BootInstall;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.DirectoryWatch;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.node.InstallationDirectory;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.node.OwnerLock;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.common.vendor.PluginSockets;
import dev.holdfast.watchdog.act.AvailableLock;
import dev.holdfast.watchdog.act.PostStartHook;
import dev.holdfast.watchdog.act.Remediator;
import dev.holdfast.watchdog.act.RestartBudget;
import dev.holdfast.watchdog.act.RolloutGate;
import dev.holdfast.watchdog.act.RolloutTimer;
import dev.holdfast.watchdog.act.ServingMarker;
import dev.holdfast.watchdog.alarm.AlarmFile;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.allocatable.AllocatableSync;
import dev.holdfast.watchdog.diagnose.FirstProof;
import dev.holdfast.watchdog.expect.ExpectRule;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.kube.DraWatch;
import dev.holdfast.watchdog.observe.Boot;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.Observer;
import dev.holdfast.watchdog.observe.PluginClient;
import dev.holdfast.watchdog.observe.PluginExits;
import dev.holdfast.watchdog.observe.PodListPoll;
import dev.holdfast.watchdog.observe.PodResourcesPoll;
import dev.holdfast.watchdog.observe.Safeguard;
import dev.holdfast.watchdog.observe.Throttle;
import dev.holdfast.watchdog.reboot.BootReports;
import dev.holdfast.watchdog.reboot.LateStart;
import dev.holdfast.watchdog.status.AdminRequests;
import dev.holdfast.watchdog.status.AdminSocket;
import dev.holdfast.watchdog.status.HttpEndpoints;
import dev.holdfast.watchdog.status.NodeStatus;
import dev.holdfast.watchdog.status.StatusStore;
import dev.holdfast.watchdog.thirdparty.GoneNodes;
import dev.holdfast.watchdog.thirdparty.ReconnectRecords;
import dev.holdfast.watchdog.thirdparty.Reconnector;
import dev.holdfast.watchdog.thirdparty.ThirdPartyObserver;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wires the watchdog's parts together, runs its {@link Loop}, and closes them at the end. */
public final class Watchdog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
  // Wake-ups come in bursts, and the plugin needs the processor first.
  private static final Duration DEBOUNCE = Duration.ofMillis(100);
  // A process that has just made a socket may exit without another change in the directory.
  private static final Duration FOLLOW_UP = Duration.ofSeconds(1);

  private static final Duration CHECKPOINT_INTERVAL = Duration.ofMillis(500);

  private final Duration pollInterval;
  private final InstantSource clock;
  private final Wakeup wakeup = new Wakeup();
  private final AtomicBoolean directoryChanged = new AtomicBoolean();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final StatusStore store;
  private final PodResourcesPoll podResources;
  private final PodListPoll podList;
  private final Loop loop;
  private final ServingMarker marker;
  private final Optional<RolloutTimer> rollout;

  private volatile boolean stopping;

  /** Fails with a message for the user if a port, a socket or the credentials cannot be used. */
  public Watchdog(Settings settings, InstantSource clock) throws IOException {
    NodePaths paths = settings.paths();
    pollInterval = settings.pollInterval();
    this.clock = clock;
    store = new StatusStore(clock);
    Instant started = clock.instant();
    PostStartHook hook = new PostStartHook(paths.kubeletSocket(), clock);
    HttpEndpoints http = own(listen(settings.httpPort()));
    UnixRpc rpc = own(new UnixRpc());
    Callable<PodList> listPods = () -> PodList.ask(rpc, settings.podResourcesSocket());
    // Beside a third-party plugin, the chart gives the watchdog a directory of its own.
    StateDirectory state =
        settings.ownPlugin()
            ? InstallationDirectory.of(paths, () -> listPods.call().pods())
            : new StateDirectory(paths.stateDir());
    Optional<Cluster> cluster = connect(settings, rpc, state, clock).map(this::own);
    Optional<AllocatableSync> allocatable = cluster.flatMap(Cluster::allocatable);
    Runnable countsMayChange =
        () -> {
          wakeup.signal();
          allocatable.ifPresent(AllocatableSync::wake);
        };
    Optional<PluginClient> plugin =
        settings.ownPlugin()
            ? Optional.of(own(new PluginClient(rpc, paths, clock, countsMayChange)))
            : Optional.empty();
    podResources = own(new PodResourcesPoll(rpc, settings.podResourcesSocket()));
    podList =
        new PodListPoll(listPods, paths.pluginDir(), new GoneNodes(paths.hostRoot())::firstIn);
    marker = new ServingMarker(paths.controlSocket());
    rollout =
        settings.minReady().map(time -> new RolloutTimer(time, new AvailableLock(state.path())));
    RolloutGate gate =
        new RolloutGate(
            paths.installation(),
            () -> anotherPodListens(paths, rpc),
            () -> OwnerLock.isHeld(state.path(), OwnerLock.POSITION),
            hook::lastHeld,
            started);
    // Without a plugin of its own, the watchdog keeps other vendors' counts in counts.json.
    HighestCounts highest =
        new HighestCounts(settings.ownPlugin() ? state.open("counts.json") : Storage.NONE);
    HighestCounts othersHighest =
        new HighestCounts(state.open(settings.ownPlugin() ? "third-party.json" : "counts.json"));
    ThirdPartySettings others = settings.thirdParty();
    Observer.ThirdPartySource thirdParty = Observer.ThirdPartySource.NONE;
    Optional<Reconnector> reconnector = Optional.empty();
    if (others.callsSockets()) {
      ReconnectRecords records = new ReconnectRecords(state.open("reconnects.json"), clock);
      PluginSockets sockets =
          new PluginSockets(
              rpc, paths, others.registryDir(), others.reconnect(), others.drivers(), clock);
      thirdParty =
          new ThirdPartyObserver(
              own(sockets), records, () -> cluster.flatMap(Cluster::dra).map(DraWatch::view));
      if (!others.reconnect().isEmpty()) {
        reconnector = Optional.of(own(new Reconnector(rpc, paths, records, clock)));
      }
    }
    RestartBudget budget =
        new RestartBudget(
            settings.restartBudget(), state.open("budget.json"), InstantSource.system());
    PluginExits exits = own(new PluginExits(rpc, paths.pluginDir(), countsMayChange));
    Boot boot = Boot.read(clock);
    Safeguard.Health bootInstall =
        Safeguard.Health.of(
            BootInstall.read(paths)
                .map(BootInstall::problem)
                .filter(problem -> !problem.isEmpty()));
    Observer observer =
        new Observer(
            paths,
            plugin,
            podResources,
            podList,
            () -> surroundings(cluster, state, bootInstall, settings),
            boot.at(),
            thirdParty,
            settings.ownPlugin() || settings.syncAllocatable() ? exits::watch : _ -> false,
            clock);
    Remediator remediator =
        new Remediator(
            plugin, cluster.map(Cluster::pods), reconnector, allocatable, budget, this::stop);
    HardwareHistory hardware =
        new HardwareHistory(
            state::open,
            resource -> Checkpoint.healthyIdsOf(paths.pluginDir(), resource),
            boot.id(),
            settings.policy().nodeGrace());
    loop =
        new Loop(
            settings.policy(),
            observer::observe,
            afterReboot(paths, state, boot),
            new Expectations(
                settings.expect(),
                others.withRemedy(),
                highest,
                othersHighest,
                new PciCounter(paths.hostRoot()),
                hardware),
            new AlarmFile(state.open("alarms.json"), boot.id()),
            Optional.of(gate).filter(_ -> !marker.exists()),
            new NodeEffects(remediator, cluster, marker, podList, new FirstProof()));

    Path admin = AdminSocket.beside(paths.controlSocket());
    AdminRequests requests =
        new AdminRequests(
            store,
            () -> cluster.ifPresent(api -> api.access().checkNow()),
            wakeup::signal,
            List.of(highest, othersHighest),
            hardware,
            settings.expect().stream()
                .filter(rule -> !(rule.source() instanceof ExpectRule.Highest))
                .map(ExpectRule::resource)
                .collect(Collectors.toSet()),
            plugin,
            listPods);
    http.beforeEachStatus(() -> {
      if (cluster.isPresent() && cluster.get().access().checkUnlessRecent()) {
        requests.awaitFreshStatus();
      }
    });
    try {
      own(new AdminSocket(admin, requests::answer, hook::seen));
    } catch (IOException e) {
      LOG.warn("The status command will not work: cannot listen on {}: {}", admin, Text.cause(e));
    }
    List<Path> directories =
        Stream.concat(
                Stream.of(paths.kubeletSocket(), settings.podResourcesSocket(), admin)
                    .map(socket -> requireNonNull(socket.toAbsolutePath().getParent())),
                thirdParty.directories().stream())
            .distinct()
            .toList();
    own(
        new DirectoryWatch(
            directories,
            () -> {
              directoryChanged.set(true);
              countsMayChange.run();
            },
            settings.ownPlugin() ? wakeOnList(rpc) : () -> {}));
  }

  /** Runs the loop until {@link #stop} is called. Fails if this pod must hold up a rollout. */
  public void run() throws InterruptedException, IOException {
    Rest rest = new Rest(pollInterval);
    for (boolean woken = true; !stopping; ) {
      boolean followUp = directoryChanged.getAndSet(false);
      Loop.Result pass = loop.reconcile();
      if (pass.mustExit()) {
        throw new IOException("Exiting, because this pod has not taken over");
      }
      NodeStatus status = pass.status();
      if (rollout.isPresent()
          && rollout.get().update(status.observed(), marker.exists())
          && !store.probes().isNear()) {
        LOG.info("Exiting, so that the DaemonSet controller notices that the new pod is available");
        return;
      }
      Duration poll =
          followUp ? Durations.min(FOLLOW_UP, pollInterval) : podResources.scale(pollInterval);
      Duration wait = Durations.min(poll, pass.nextWithin().orElse(poll));
      wait = Durations.min(wait, podList.dueIn(status.observed().now()).orElse(wait));
      wait = Durations.min(wait, RolloutTimer.dueIn(status.observed()).orElse(wait));
      rest.afterPass(pass.quiet() && !woken && wait.equals(poll), status.observed().now());
      store.publish(status, wait);
      woken = awaitNextPass(wait, rest);
      if (woken && !stopping) {
        Thread.sleep(DEBOUNCE);
      }
    }
  }

  /** Returns whether something woke the loop. */
  private boolean awaitNextPass(Duration wait, Rest rest) throws InterruptedException {
    while (!wakeup.await(wait)) {
      if (!rest.allowsSkipping(clock.instant())
          || !podResources.hasSameSize()
          || podList.hasNewCheckpoint()) {
        return false;
      }
      store.postpone(wait);
    }
    return true;
  }

  public void stop() {
    stopping = true;
    wakeup.signal();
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

  /**
   * Wakes the loop when the kubelet writes its checkpoint, as it does for each list. That is the
   * only sign of a competing plugin whose socket is in another directory. The kubelet also writes
   * it for each pod, so the wake-ups are throttled.
   */
  private Runnable wakeOnList(UnixRpc rpc) {
    return new Throttle(
        (delay, task) -> {
          var _ = rpc.loop().schedule(task, delay.toMillis(), TimeUnit.MILLISECONDS);
        },
        () -> podResources.scale(CHECKPOINT_INTERVAL),
        () -> {
          directoryChanged.set(true);
          wakeup.signal();
        });
  }

  /** Also retries the writes to the state directory that have failed. */
  private static Observer.Surroundings surroundings(
      Optional<Cluster> cluster,
      StateDirectory state,
      Safeguard.Health bootInstall,
      Settings settings) {
    Optional<Observer.Surroundings> api = cluster.map(Cluster::observe);
    Map<Safeguard, Safeguard.Health> safeguards =
        new HashMap<>(api.map(Observer.Surroundings::safeguards).orElse(Map.of()));
    safeguards.put(Safeguard.STATE, Safeguard.Health.of(state.flush()));
    safeguards.put(Safeguard.BOOT_INSTALL, bootInstall);
    if (cluster.isEmpty() && settings.writesNode()) {
      safeguards.put(
          Safeguard.NODE_WRITES,
          new Safeguard.Fails(
              "KUBERNETES_SERVICE_HOST is not set. Set it, or turn WATCHDOG_SYNC_ALLOCATABLE and"
                  + " WATCHDOG_NODE_CONDITION off"));
    }
    return new Observer.Surroundings(api.flatMap(Observer.Surroundings::node), safeguards);
  }

  private Function<Observation, List<Finding>> afterReboot(
      NodePaths paths, StateDirectory state, Boot boot) {
    LateStart lateStart =
        new LateStart(
            state.open("kubelet.json"), () -> Directories.identity(paths.kubeletSocket()));
    BootReports reports =
        new BootReports(paths, boot.id(), state.open("boot.json"), podList::request);
    return observed -> {
      List<Finding> found = new ArrayList<>();
      lateStart.update(observed, reports::cover).ifPresent(found::add);
      found.addAll(reports.update(observed));
      return found;
    };
  }

  /** This pod's plugin shares its PID namespace, so a listener without a PID is another pod's. */
  private static boolean anotherPodListens(NodePaths paths, UnixRpc rpc) {
    try {
      return SocketNames.live(paths.pluginDir()).stream()
          .map(rpc::listenerPid)
          .anyMatch(OptionalInt::isEmpty);
    } catch (IOException e) {
      return false;
    }
  }

  private HttpEndpoints listen(int port) throws IOException {
    HttpEndpoints.setJvmWideLimits();
    try {
      return new HttpEndpoints(port, store);
    } catch (IOException e) {
      String advice = ". Set WATCHDOG_HTTP_PORT, and the probes, to a free one.";
      throw new IOException("Cannot listen on port " + port + ": " + Text.cause(e) + advice);
    }
  }

  private Optional<Cluster> connect(
      Settings settings, UnixRpc rpc, StateDirectory state, InstantSource clock)
      throws IOException {
    if (settings.apiServer().isEmpty()) {
      LOG.warn(
          "KUBERNETES_SERVICE_HOST is not set, so the Node is unknown and events are only logged");
      return Optional.empty();
    }
    try {
      return Optional.of(
          Cluster.connect(
              settings.apiServer().get(),
              settings,
              rpc,
              state.open("events.json"),
              clock,
              wakeup::signal));
    } catch (IOException e) {
      String advice = ". Mount its token in the watchdog's container.";
      throw new IOException("Cannot use the service account: " + Text.cause(e) + advice);
    }
  }

  private <T extends AutoCloseable> T own(T resource) {
    opened.push(resource);
    return resource;
  }
}
