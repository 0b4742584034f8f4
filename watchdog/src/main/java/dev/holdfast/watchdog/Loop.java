package dev.holdfast.watchdog;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.watchdog.act.BootEvents;
import dev.holdfast.watchdog.act.LatePinning;
import dev.holdfast.watchdog.act.LateStart;
import dev.holdfast.watchdog.act.Remediator;
import dev.holdfast.watchdog.diagnose.Action;
import dev.holdfast.watchdog.diagnose.Diagnosis;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.History;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.PodSelector;
import dev.holdfast.watchdog.diagnose.Policy;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.Observer;
import dev.holdfast.watchdog.status.NodeStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The body of the watchdog's loop: observe, diagnose, act and report. Each pass reads the present
 * state, so a missed wake-up only delays it.
 */
final class Loop {
  private static final Logger LOG = LoggerFactory.getLogger(Loop.class);

  private final Policy policy;
  private final Observer observer;
  private final Expectations expectations;
  private final Remediator remediator;
  private final StateDirectory state;
  private final LateStart lateStart;
  private final BootEvents boot;
  private final Optional<Cluster> cluster;
  private final LatePinning latePinning = new LatePinning();
  private History history;

  Loop(
      Policy policy,
      Observer observer,
      Expectations expectations,
      Remediator remediator,
      StateDirectory state,
      LateStart lateStart,
      BootEvents boot,
      Optional<Cluster> cluster,
      Instant now) {
    this.policy = policy;
    this.observer = observer;
    this.expectations = expectations;
    this.remediator = remediator;
    this.state = state;
    this.lateStart = lateStart;
    this.boot = boot;
    this.cluster = cluster;
    this.history = History.startingAt(now);
  }

  /** A new pod leaves the Node's condition to the old one until it has passed the rollout gate. */
  NodeStatus reconcile(boolean passedGate) {
    Observation observed = observer.observe(expectations::needsCheckpoint, state.flush());
    remediator.sendNodeLabels(observed);
    remediator.removeLinks(observed);
    Expectations.Result expected = expectations.update(observed);
    expected.confirmedLosses().forEach(remediator::confirmLoss);
    DiagnosisResult diagnosis =
        Diagnosis.of(observed, expected.counts(), remediator.budgetLeft(), policy, history);
    history = diagnosis.history();
    List<NodeEvent> events = new ArrayList<>(diagnosis.events());
    Set<String> own = resources(diagnosis, /* thirdParty= */ false);
    cluster
        .flatMap(Cluster::allocatable)
        .ifPresent(
            sync -> sync.update(observed, own, resources(diagnosis, /* thirdParty= */ true)));
    diagnosis
        .actions()
        .forEach(action -> remediator.apply(action, endedBy(action, own)).ifPresent(events::add));

    events.forEach(this::emit);
    lateStart.update(observed, boot.covered()).ifPresent(this::emit);
    latePinning.update(observed).ifPresent(this::emit);
    boot.update().forEach(this::emit);
    NodeStatus status =
        new NodeStatus(
            observed,
            diagnosis,
            remediator.budgetLeft(),
            // A failure since the observation waits for the next pass, which has no Node counts.
            cluster.isPresent()
                ? cluster
                    .get()
                    .node()
                    .failure()
                    .filter(_ -> observed.node().filter(NodeView::isCurrent).isEmpty())
                : Optional.of("KUBERNETES_SERVICE_HOST is not set"),
            cluster.map(api -> api.events().waiting()).orElse(0));
    cluster.filter(_ -> passedGate).ifPresent(api -> api.updateCondition(status));
    return status;
  }

  /** Kills the plugin, unless the watchdog only reports. */
  void kill(Action.Kill kill) {
    if (policy.repairs()) {
      remediator.apply(kill, Set.of()).ifPresent(this::emit);
    }
  }

  void emit(NodeEvent event) {
    if (event.reason().isWarning()) {
      LOG.warn("{}: {}", event.reason().text(), event.message());
    } else {
      LOG.info("{}: {}", event.reason().text(), event.message());
    }
    cluster.ifPresent(api -> api.events().add(event));
  }

  /** The resources that the action takes away for a while. */
  private Set<String> endedBy(Action action, Set<String> own) {
    Map<String, PodSelector> pods = policy.thirdParty().deletePod();
    return switch (action) {
      case Action.Exit _ -> own;
      case Action.DeletePod delete ->
          pods.keySet().stream()
              .filter(name -> delete.pod().equals(pods.get(name)))
              .collect(Collectors.toSet());
      default -> Set.of();
    };
  }

  private static Set<String> resources(DiagnosisResult diagnosis, boolean thirdParty) {
    return diagnosis.resources().stream()
        .filter(resource -> resource.thirdParty() == thirdParty)
        .map(ResourceDiagnosis::name)
        .collect(Collectors.toSet());
  }
}
