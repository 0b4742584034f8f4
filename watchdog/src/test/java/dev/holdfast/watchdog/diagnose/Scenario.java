package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.watchdog.Settings;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.AlarmFile;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.Engine;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Outcome;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.ProcessSample;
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
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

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
  KubeletView.Holders holders = new KubeletView.Holders(Map.of(), List.of(), false, List.of());
  final Map<Safeguard, Safeguard.Health> safeguards =
      new HashMap<>(Map.of(Safeguard.NODE_WATCH, new Safeguard.Works()));
  Supplier<Optional<ProcessSample>> process = Optional::empty;
  Instant bootedAt = clock.instant();
  Instant readySince = Instant.EPOCH;
  boolean seesNode = true;
  boolean onlyTheBackstop;
  String storedAlarms = "null";
  DiagnosisResult diagnosis;
  List<KubeletView.OtherSocket> otherSockets = List.of();
  Optional<Map<String, Integer>> checkpointed = Optional.empty();
  Optional<Path> deletedMount = Optional.empty();
  Optional<Instant> lastPluginExit = Optional.empty();
  final Map<String, Expected> others = new HashMap<>();
  int kubeletMinor = 34;
  Supplier<ThirdPartyView> thirdParty = () -> ThirdPartyView.NONE;
  int budget = 3;
  final Map<String, String> labels = new HashMap<>();

  /** If set, it works out what is expected, in place of {@link #expected}. */
  Expectations expectations;

  Consumer<Action> effect = _ -> {};
  List<String> awaited = List.of();
  private FirstProof proof = new FirstProof();
  private History history = History.NONE;
  private AlarmFile file = openAlarms();

  /** The next pass is a new watchdog's first. */
  void replaceWatchdog() {
    proof = new FirstProof();
    file = openAlarms();
    history = History.NONE.with(file.follow(Alarms.NONE, clock.instant()));
  }

  private AlarmFile openAlarms() {
    Storage storage =
        new Storage() {
          @Override
          public JsonValue read() {
            return Unchecked.get(() -> Json.parse(storedAlarms));
          }

          @Override
          public boolean write(Object data) {
            storedAlarms = Json.compact(data);
            return true;
          }
        };
    return new AlarmFile(storage, bootedAt.toString());
  }

  void setSafeguard(Safeguard safeguard, boolean fails, String why) {
    safeguards.put(safeguard, Safeguard.Health.of(Optional.of(why).filter(_ -> fails)));
  }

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

  /** The labels of the open alarms. */
  List<String> alerts() {
    return diagnosis.alarms().open().stream().map(alarm -> alarm.symptom().label()).toList();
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
            holders,
            lastPluginExit);
    NodeView nodeView =
        new NodeView(
            node == null ? NodeView.State.STALE : nodeState,
            readySince,
            Map.copyOf(labels),
            paused,
            kubeletMinor,
            Map.of(A, node == null ? 0 : node),
            capacity == null ? Map.of() : Map.of(A, capacity),
            Optional.empty());
    Observation observed =
        new Observation(
            clock.instant(),
            pluginView.get(),
            kubeletView,
            Optional.of(nodeView).filter(_ -> seesNode),
            thirdParty.get(),
            Map.copyOf(safeguards),
            process.get(),
            bootedAt);
    diagnosis =
        onlyTheBackstop
            ? backstop(observed)
            : Diagnosis.of(
                observed, allExpected(observed), List.of(), false, budget, policy, history);
    history = diagnosis.history();
    awaited = proof.awaited(observed, diagnosis);
    file.store(diagnosis.alarms());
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

  /** As if every other rule had a gap, and called the resource well. */
  private DiagnosisResult backstop(Observation observed) {
    Evaluation eval = new Evaluation(observed, Map.of(A, expected), policy, history);
    List<Finding> findings =
        List.of(
            new Finding.Clear(Subject.Check.REGISTRATION.of(A)),
            new Finding.Clear(Subject.Check.COUNT.of(A)),
            new ServingRule(eval, A).evaluate());
    Outcome outcome =
        Engine.run(
            history.alarms(),
            findings,
            new Engine.Situation(observed.now(), Optional.of(paused), false, true, true, budget),
            policy,
            eval.next);
    return new DiagnosisResult(
        history.with(outcome.alarms()),
        List.of(),
        outcome.actions(),
        outcome.events(),
        outcome.unsent(),
        outcome.repairs(),
        Set.of(),
        eval.next.after());
  }

  private Map<String, Expected> allExpected(Observation observed) {
    if (expectations != null) {
      return expectations.update(observed).counts();
    }
    Map<String, Expected> all = new HashMap<>(others);
    all.put(A, expected);
    return all;
  }
}
