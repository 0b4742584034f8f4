package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.watchdog.Settings;
import dev.holdfast.watchdog.diagnose.DiagnosisResult.NodeAlert;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A node as the watchdog would see it, which a test changes while time passes. It starts out
 * healthy.
 */
final class Scenario {
  static final String A = "rdma/a";

  final ManualClock clock = new ManualClock();
  final ResourceStatus.Builder resource =
      ResourceStatus.newBuilder()
          .setName(A)
          .setRegistration(1)
          .setStreaming(true)
          .setHealthy(8)
          .setTotal(8)
          .setHealthyDigest(8)
          .setSocket("ours");
  final PluginStatus.Builder plugin =
      PluginStatus.newBuilder().setInstance("one").setRole(Role.ROLE_OWNER);
  final List<Action> actions = new ArrayList<>();
  final List<NodeEvent> events = new ArrayList<>();
  final List<Repair> repairs = new ArrayList<>();
  Policy policy = Policy.DEFAULT;
  Supplier<PluginView> pluginView =
      () -> new PluginView.Answering(plugin.clone().addResources(resource).build());
  SocketState kubeletState = SocketState.LISTENING;

  /** Null is unknown. */
  Integer kubelet = 8;

  /** Null gives the kubelet the IDs that {@link #send} gives that many devices. */
  Long kubeletDigest;

  Integer node = 8;
  Expected expected = new Expected(8, "WATCHDOG_EXPECT", 0);
  Integer capacity = 8;
  NodeView.State nodeState = NodeView.State.READY;
  boolean paused;
  boolean stalled;
  Optional<PodList> pods = Optional.empty();
  KubeletView.Holders holders = new KubeletView.Holders(Map.of(), List.of(), false);
  Optional<String> stateFailure = Optional.empty();
  DiagnosisResult diagnosis;
  List<KubeletView.OtherSocket> otherSockets = List.of();
  Optional<Map<String, Integer>> checkpointed = Optional.empty();
  Optional<Path> deletedMount = Optional.empty();
  int kubeletMinor = 34;
  Supplier<ThirdPartyView> thirdParty = () -> ThirdPartyView.NONE;
  int budget = 3;
  Consumer<Action> effect = _ -> {};
  private History history = History.startingAt(clock.instant());

  /** Diagnoses now, and then whenever the loop would, for this long. */
  void pass(double seconds) {
    Instant end = clock.instant().plusMillis((long) (seconds * 1000));
    while (true) {
      Instant next = clock.instant().plus(evaluate());
      clock.advance(Duration.between(clock.instant(), next.isAfter(end) ? end : next));
      if (next.isAfter(end)) {
        return;
      }
    }
  }

  /** From now on the resource is another vendor's, whose pod may be deleted. */
  void guardThirdParty() {
    pluginView = PluginView.ThirdParty::new;
    expected = new Expected(8, "WATCHDOG_EXPECT", 0, true);
    Map<String, String> variables =
        Map.of(
            "WATCHDOG_EXPECT", A + "=8",
            "WATCHDOG_DELETE_PODS", A + "=vendor/app=plugin",
            "KUBERNETES_SERVICE_HOST", "127.0.0.1");
    policy = Settings.from(new Environment(variables)).policy();
  }

  void send(int healthy) {
    resource.setHealthy(healthy).setHealthyDigest(healthy);
  }

  List<String> reasons() {
    return events.stream().map(event -> event.reason().text()).toList();
  }

  /** The labels of the firing alerts. */
  List<String> alerts() {
    return Stream.concat(
            diagnosis.nodeAlerts().stream().map(NodeAlert::symptom),
            diagnosis.resources().stream().flatMap(each -> each.alerts().stream()))
        .map(Symptom::label)
        .toList();
  }

  String lastMessage() {
    return events.getLast().message();
  }

  KubeletView.OtherSocket socket(String name) {
    return new KubeletView.OtherSocket(name, name, clock.instant());
  }

  List<String> actionNames() {
    return actions.stream().map(action -> action.getClass().getSimpleName()).toList();
  }

  private HealthyIds kubeletIds(int count) {
    return new HealthyIds(count, kubeletDigest == null ? count : kubeletDigest);
  }

  private Duration evaluate() {
    KubeletView kubeletView =
        new KubeletView(
            Path.of("/k/kubelet.sock"),
            kubeletState,
            Optional.ofNullable(kubelet).map(count -> Map.of(A, kubeletIds(count))),
            stalled,
            otherSockets,
            checkpointed,
            deletedMount,
            pods,
            holders);
    NodeView nodeView =
        new NodeView(
            node == null ? NodeView.State.STALE : nodeState,
            Map.of(),
            paused,
            kubeletMinor,
            Map.of(A, node == null ? 0 : node),
            capacity == null ? Map.of() : Map.of(A, capacity),
            Optional.empty());
    diagnosis =
        Diagnosis.of(
            new Observation(
                clock.instant(),
                pluginView.get(),
                kubeletView,
                Optional.of(nodeView),
                thirdParty.get(),
                stateFailure),
            Map.of(A, expected),
            budget,
            policy,
            history);
    history = diagnosis.history();
    events.addAll(diagnosis.events());
    repairs.addAll(diagnosis.repairs());
    for (Action action : diagnosis.actions()) {
      actions.add(action);
      budget -= action instanceof Action.Exit || action instanceof Action.DeletePod ? 1 : 0;
      effect.accept(action);
    }
    return Durations.min(
        diagnosis.requeueAfter().orElse(Duration.ofSeconds(5)), Duration.ofSeconds(5));
  }
}
