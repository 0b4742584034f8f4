package dev.holdfast.watchdog;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.act.RolloutGate;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.AlarmFile;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.PodSelector;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.diagnose.Diagnosis;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.History;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.status.NodeStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The body of the watchdog's loop: observe, diagnose, act and report. Each pass reads the present
 * state, so a missed wake-up only delays it. All its I/O is passed in, so the simulation runs it
 * too.
 */
public final class Loop {
  private static final Logger LOG = LoggerFactory.getLogger(Loop.class);

  /** What the loop reads. */
  public interface Senses {
    Observation observe(Predicate<Observation> needsCheckpoint);
  }

  /**
   * The result of one pass.
   *
   * @param nextWithin empty if the regular poll will do
   * @param quiet whether all is well, and only the kubelet's counts can change without waking the
   *     loop
   * @param mustExit whether this pod has failed to take over, and must hold up the rollout
   */
  public record Result(
      NodeStatus status, Optional<Duration> nextWithin, boolean quiet, boolean mustExit) {}

  private final Policy policy;
  private final Senses senses;
  private final Function<Observation, List<Finding>> afterReboot;
  private final Expectations expectations;
  private final AlarmFile stored;
  private final Effects effects;
  private Optional<RolloutGate> gate;
  private History history = History.NONE;
  private boolean actsForNode = true;
  private boolean speaksForNode;

  /** {@code gate} is empty if an earlier watchdog of this pod has passed it. */
  public Loop(
      Policy policy,
      Senses senses,
      Function<Observation, List<Finding>> afterReboot,
      Expectations expectations,
      AlarmFile stored,
      Optional<RolloutGate> gate,
      Effects effects) {
    this.policy = policy;
    this.senses = senses;
    this.afterReboot = afterReboot;
    this.expectations = expectations;
    this.stored = stored;
    this.gate = gate;
    this.effects = effects;
  }

  public Result reconcile() {
    Observation observed = senses.observe(expectations::needsCheckpoint);
    // A plugin that does not answer has the role that it had last.
    actsForNode = observed.status().isPresent() ? observed.actsForNode() : actsForNode;
    if (!speaksForNode || !actsForNode) {
      history = history.with(stored.follow(history.alarms(), observed.now()));
    }
    Expectations.Result expected = expectations.update(observed);
    effects.keepHouse(observed, expected.confirmedLosses());

    Optional<RolloutGate.Decision> decision =
        gate.map(
            closed -> closed.evaluate(observed, expected.counts(), history.pluginHangs(observed)));
    List<Finding> others = new ArrayList<>(afterReboot.apply(observed));
    others.addAll(expectations.findings());
    decision.ifPresent(each -> others.addAll(each.findings()));
    if (decision.orElse(null) instanceof RolloutGate.Open) {
      gate = Optional.empty();
      effects.openGate();
    }
    DiagnosisResult diagnosis =
        Diagnosis.of(
            observed,
            expected.counts(),
            others,
            gate.isPresent(),
            effects.budgetLeft(),
            policy,
            history);
    history = diagnosis.history();
    // A new pod leaves the stored alarms and the condition to the old one until it has passed the
    // gate.
    speaksForNode = gate.isEmpty() && actsForNode;
    if (speaksForNode) {
      stored.store(diagnosis.alarms());
    }
    act(observed, diagnosis);

    NodeStatus status =
        new NodeStatus(observed, diagnosis, effects.budgetLeft(), effects.eventsWaiting());
    if (speaksForNode && hasSeenNode(observed)) {
      effects.setCondition(status);
    } else {
      effects.leaveConditionAlone();
    }
    Optional<Duration> next = diagnosis.requeueAfter();
    if (decision.orElse(null) instanceof RolloutGate.Waiting(Duration atMost)) {
      next = Optional.of(Durations.min(atMost, next.orElse(atMost)));
    }
    return new Result(
        status,
        next,
        next.isEmpty() && isQuiet(status),
        decision.orElse(null) instanceof RolloutGate.Refused);
  }

  /** Other vendors' plugins and the PCI bus give no sign of a change, so they need every poll. */
  private boolean isQuiet(NodeStatus status) {
    return speaksForNode
        && status.observed().hasRole(Role.ROLE_OWNER)
        && status.alarms().isAllClear()
        && status.eventsWaiting() == 0
        && resources(status.diagnosis(), /* thirdParty= */ true).isEmpty()
        && status.observed().thirdParty().sockets().isEmpty()
        && !expectations.countsPciFunctions();
  }

  private void act(Observation observed, DiagnosisResult diagnosis) {
    Set<String> own = resources(diagnosis, /* thirdParty= */ false);
    if (actsForNode && hasSeenNode(observed) && !diagnosis.alarms().isPaused()) {
      effects.guardAllocatable(observed, own, resources(diagnosis, /* thirdParty= */ true));
    } else {
      effects.guardAllocatable(observed, Set.of(), Set.of());
    }
    List<NodeEvent> events = new ArrayList<>(diagnosis.events());
    for (Action action : diagnosis.actions()) {
      Set<String> ended = endedBy(action, own);
      Optional<NodeEvent> event = effects.apply(action, ended);
      event.ifPresent(events::add);
      if (action instanceof Action.DeletePod
          && event.map(NodeEvent::reason).equals(Optional.of(Reason.PLUGIN_RESTARTED))) {
        ended.forEach(resource -> recordRestart(resource, diagnosis.alarms()));
      }
    }
    effects.findPodsOf(diagnosis.needsPodsOf());
    for (NodeEvent event : events) {
      if (event.reason().isWarning()) {
        String pod = event.pod().map(ref -> " for " + ref.name()).orElse("");
        LOG.warn("{}{}: {}", event.reason().text(), pod, event.message());
      } else {
        LOG.info("{}: {}", event.reason().text(), event.message());
      }
      effects.send(event);
    }
    diagnosis
        .unsent()
        .forEach(event ->
            LOG.info("{}, not sent during the pause: {}", event.reason().text(), event.message()));
  }

  /** One restart is all that the resource's Unhealthy devices get, whatever it was made for. */
  private void recordRestart(String resource, Alarms alarms) {
    Subject count = Subject.Check.COUNT.of(resource);
    if (alarms.open(count).isPresent()) {
      expectations.recordRestart(resource, alarms.failedDevices(count));
    }
  }

  /**
   * The threads that write to the Node start at the first answer of its watch, which can be before
   * the next pass. So a pass that has not seen the Node, and with it the pause annotation, must
   * give them no work.
   */
  private static boolean hasSeenNode(Observation observed) {
    return observed.node().isPresent();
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
