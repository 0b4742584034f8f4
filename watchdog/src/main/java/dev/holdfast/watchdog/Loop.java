package dev.holdfast.watchdog;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.watchdog.act.LateStart;
import dev.holdfast.watchdog.act.Remediator;
import dev.holdfast.watchdog.diagnose.ConfigRule;
import dev.holdfast.watchdog.diagnose.Diagnosis;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.History;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Policy;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.Observer;
import dev.holdfast.watchdog.status.NodeStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
  private final Optional<Cluster> cluster;
  private History history;

  Loop(
      Policy policy,
      Observer observer,
      Expectations expectations,
      Remediator remediator,
      StateDirectory state,
      LateStart lateStart,
      Optional<Cluster> cluster,
      Instant now) {
    this.policy = policy;
    this.observer = observer;
    this.expectations = expectations;
    this.remediator = remediator;
    this.state = state;
    this.lateStart = lateStart;
    this.cluster = cluster;
    this.history = History.startingAt(now);
  }

  /** A new pod leaves the Node's condition to the old one until it has passed the rollout gate. */
  NodeStatus reconcile(boolean passedGate) {
    Observation observed = observer.observe(expectations::needsCheckpoint, state.flush());
    remediator.sendNodeLabels(observed);
    remediator.removeLinks(observed);
    Expectations.Result expected = expectations.update(observed);
    DiagnosisResult diagnosis =
        Diagnosis.of(observed, expected.counts(), remediator.budgetLeft(), policy, history);
    history = diagnosis.history();
    List<NodeEvent> events = new ArrayList<>(diagnosis.events());
    diagnosis.actions().forEach(action -> remediator.apply(action).ifPresent(events::add));
    ConfigRule.removedByRollout(observed, expected.removedByRollout()).ifPresent(events::add);
    events.forEach(this::emit);
    lateStart.update(observed).ifPresent(this::emit);
    NodeStatus status =
        new NodeStatus(
            observed,
            diagnosis,
            remediator.budgetLeft(),
            cluster.isPresent()
                ? cluster.get().node().failure()
                : Optional.of("KUBERNETES_SERVICE_HOST is not set"),
            cluster.map(api -> api.events().waiting()).orElse(0));
    cluster.filter(_ -> passedGate).ifPresent(api -> api.updateCondition(status));
    return status;
  }

  void emit(NodeEvent event) {
    if (event.reason().isWarning()) {
      LOG.warn("{}: {}", event.reason().text(), event.message());
    } else {
      LOG.info("{}: {}", event.reason().text(), event.message());
    }
    cluster.ifPresent(api -> api.events().add(event));
  }
}
