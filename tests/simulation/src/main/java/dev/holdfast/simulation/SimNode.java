package dev.holdfast.simulation;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.Safeguard;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One node: the kubelet, the Node object, the hardware and Holdfast's installations. */
final class SimNode extends SeededNode {
  static final List<String> HARDWARE = List.of("vf0", "vf1", "vf2", "CPU 4", "CPU 5");

  static final Path KUBELET_SOCKET = Path.of("kubelet.sock");

  final ModelKubelet kubelet;
  final Workloads workloads = new Workloads(this);
  final Invariants invariants = new Invariants(this);
  final List<SimInstallation> installations = new ArrayList<>();
  final List<KubeletView.OtherSocket> neighbours = new ArrayList<>();
  Optional<Instant> lastPluginExit = Optional.empty();
  final boolean podResourcesMounted;

  /** Hardware whose link is down, or the shared pool's name for its port. */
  final List<String> unhealthy = new ArrayList<>();

  Instant bootedAt = time.instant();
  boolean paused;
  int apiOutages;
  int fullDisks;
  int closedDirectories;
  private final String name;
  private Map<String, Integer> allocatable = Map.of();

  SimNode(long seed, Flaw flaw) {
    super(seed, flaw);
    Generation generation = pick(List.of(Generation.values()));
    podResourcesMounted = random.nextInt(5) != 0;
    name =
        "seed "
            + seed
            + " ("
            + generation
            + (podResourcesMounted ? ")" : ", no pod-resources socket)");
    kubelet = new ModelKubelet(generation, time, random);
    installations.add(
        new SimInstallation(
            this,
            "first",
            new SimConfig(
                8,
                false,
                Map.of(
                    "first.io/left",
                    List.of("vf8", "vf0", "CPU 4"),
                    "first.io/right",
                    List.of("vf1")))));
    everySecond(0);
  }

  List<SimPod> pods() {
    return installations.stream().flatMap(installation -> installation.pods.stream()).toList();
  }

  int allocatable(String resource) {
    return allocatable.getOrDefault(resource, 0);
  }

  @Override
  String name() {
    return name;
  }

  void directoryChanged() {
    for (SimPod pod : pods()) {
      pod.plugin().ifPresent(plugin -> plugin.process.soon(plugin::directoryChanged));
      pod.lookSoon();
    }
  }

  void startKubelet() {
    kubelet.start();
    directoryChanged();
  }

  Optional<Map<String, HealthyIds>> askKubelet() {
    return podResourcesMounted && kubelet.answers()
        ? Optional.of(kubelet.healthyIds())
        : Optional.empty();
  }

  Observation observe(SimPod from, Optional<String> stateFailure) {
    SocketState state = kubelet.isUp() ? SocketState.LISTENING : SocketState.DEAD;
    boolean wrongDirectory = from.defect == SimPod.Defect.WRONG_KUBELET_DIRECTORY;
    Optional<Map<String, HealthyIds>> listed = askKubelet();
    // As in PodListPoll, the last list stands while the kubelet gives none. Only the gate needs it.
    if (!from.gateOpen && listed.isPresent() && kubelet.checkpoint.knowsPods) {
      from.podList =
          Optional.of(new PodList(pods().stream().map(SimPod::toString).toList(), List.of()));
    }
    return new Observation(
        time.instant(),
        from.view(),
        new KubeletView(
            KUBELET_SOCKET,
            wrongDirectory ? SocketState.MISSING : state,
            listed,
            podResourcesMounted && kubelet.isUp() && !kubelet.answers(),
            wrongDirectory ? List.of() : List.copyOf(neighbours),
            Optional.empty(),
            Optional.empty(),
            from.podList.filter(_ -> !from.gateOpen),
            new KubeletView.Holders(Map.of(), List.of(), false, List.of()),
            lastPluginExit),
        Optional.of(
            new NodeView(
                apiOutages == 0 ? NodeView.State.READY : NodeView.State.STALE,
                bootedAt,
                Map.of(),
                paused,
                kubelet.generation.minor,
                allocatable,
                Map.of(),
                Optional.empty())),
        ThirdPartyView.NONE,
        Map.of(
            Safeguard.NODE_WATCH,
            new Safeguard.Works(),
            Safeguard.STATE,
            Safeguard.Health.of(stateFailure),
            Safeguard.POD_RESOURCES,
            Safeguard.Health.of(
                Optional.of("it is not mounted").filter(_ -> !podResourcesMounted))),
        from.sample(),
        bootedAt);
  }

  private void everySecond(int second) {
    if (apiOutages == 0 && kubelet.answers()) {
      kubelet.checkpoint.knowsPods = true;
      if (second % 10 == 0) {
        allocatable = new HashMap<>();
        kubelet.resources.forEach(
            (resource, model) -> allocatable.put(resource, model.healthy().size()));
      }
      if (second % 3 == 0) {
        workloads.admitOne();
      }
    }
    installations.forEach(SimInstallation::control);
    invariants.checkAlerts();
    time.after(Duration.ofSeconds(1), () -> everySecond(second + 1));
  }
}
