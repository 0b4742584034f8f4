package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Engine;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.Finding.Blocked;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Outcome;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A pure function from one observation and the history to the actions to take and the events to
 * send. It runs the rules in this order, and gives their findings to the {@link Engine}:
 *
 * <ol>
 *   <li>{@link ProcessRule} for the plugin's process.
 *   <li>For each resource, {@link RegistrationRule}, {@link ThirdPartyRule} or {@link DraRule}, and
 *       then {@link DeviceCountRule} and {@link LinkRule}.
 *   <li>{@link ConfigRule}, {@link NodeRule} and {@link SafeguardRule}.
 *   <li>For each resource, {@link ServingRule}, which catches whatever the others have missed.
 * </ol>
 */
public final class Diagnosis {
  private Diagnosis() {}

  /**
   * {@code others} are the findings of the detectors that read files, and of the rollout gate.
   * {@code behindGate} is true until this pod has taken over. The plugin's role would not show that
   * while the plugin does not answer.
   */
  public static DiagnosisResult of(
      Observation observed,
      Map<String, Expected> expected,
      List<Finding> others,
      boolean behindGate,
      int budgetLeft,
      Policy policy,
      History history) {
    Evaluation eval = new Evaluation(observed, expected, policy, history);
    List<String> names = List.copyOf(eval.resources.keySet());
    Verdict process = new ProcessRule(eval).evaluate();
    names.forEach(name -> evaluateResource(eval, name, process));
    Optional<Map<String, ConfigFileStatus>> files =
        ConfigRule.evaluate(eval, history.configFiles());
    new NodeRule(eval).evaluate();
    new SafeguardRule(eval).evaluate();
    others.forEach(eval::report);
    names.forEach(name -> eval.report(new ServingRule(eval, name).evaluate()));

    Outcome outcome =
        Engine.run(
            history.alarms(),
            eval.findings,
            situation(eval, behindGate, budgetLeft),
            policy,
            eval.next);
    for (Action action : outcome.actions()) {
      if (action instanceof Action.Reconnect made) {
        new ReconnectRule(eval, made.resource(), eval.counts(made.resource()))
            .remember(made.socket());
      }
    }
    return new DiagnosisResult(
        new History(
            outcome.alarms(), eval.plugin, Map.copyOf(eval.resources), files, eval.nodeStart),
        names.stream()
            .map(name ->
                ResourceDiagnosis.of(
                    name, eval.isThirdParty(name), eval.counts(name), outcome.alarms()))
            .toList(),
        outcome.actions(),
        outcome.events(),
        outcome.unsent(),
        Stream.concat(eval.selfRepairs.stream(), outcome.repairs().stream()).toList(),
        Set.copyOf(eval.needsPodsOf),
        eval.next.after());
  }

  private static void evaluateResource(Evaluation eval, String name, Verdict process) {
    Subject subject = Check.REGISTRATION.of(name);
    Optional<PluginStatus> plugin = eval.observed.status();
    Optional<ResourceStatus> sent = eval.observed.sent(name);
    Verdict registration;
    if (eval.isThirdParty(name)) {
      registration =
          DraView.isDriver(name)
              ? new DraRule(eval, name).evaluate()
              : new ThirdPartyRule(eval, name).evaluate();
    } else if (plugin.isEmpty()) {
      registration = new Blocked(subject, process.symptom());
    } else if (sent.isPresent()) {
      registration =
          new RegistrationRule(eval, plugin.get(), sent.get(), eval.counts(name)).evaluate();
    } else {
      // The resource is expected, and the plugin's config does not have it. DeviceCountRule reports
      // that.
      registration =
          plugin.get().getRole() == Role.ROLE_OWNER
              ? new Clear(subject)
              : new Unknown(subject, Symptom.HANDOVER);
    }
    eval.report(registration);
    eval.report(nodeStatus(eval, name, registration));
    eval.report(new DeviceCountRule(eval, name, eval.counts(name)).evaluate(registration));
    eval.report(new LinkRule(eval, name).evaluate());
  }

  /** Whether the Node shows what the kubelet has. That matters once the kubelet has the devices. */
  private static Verdict nodeStatus(Evaluation eval, String name, Verdict registration) {
    Subject subject = Check.NODE_STATUS.of(name);
    Counts counts = eval.counts(name);
    if (counts.node().isPresent() && counts.node().equals(counts.listed())) {
      return new Clear(subject);
    }
    if (!(registration instanceof Clear) || counts.node().isEmpty()) {
      return new Unknown(subject, Symptom.UNVERIFIED);
    }
    // Something other than a device plugin may be what gives the Node a resource of that name.
    if (counts.listed().orElse(0) == 0
        && eval.observed.sent(name).filter(ResourceStatus::getStreaming).isEmpty()) {
      return new Clear(subject);
    }
    return eval.fault(Check.NODE_STATUS, name, Symptom.NODE_STALE, Detail.NONE)
        .evidence(counts.listed())
        .given(Circumstance.NODE_TRAILS)
        .advice(
            "Nothing is done, since the plugin is not at fault. Check the kubelet's connection to"
                + " the API server.");
  }

  private static Engine.Situation situation(Evaluation eval, boolean behindGate, int budgetLeft) {
    Observation observed = eval.observed;
    // Which resources are expected can depend on the Node's labels, and on the plugin's config.
    boolean complete =
        (observed.node().isPresent() || !observed.hasApiServer())
            && (observed.isWatchdogOnly() || observed.hasRole(Role.ROLE_OWNER));
    Optional<Boolean> paused =
        observed.hasApiServer() ? observed.node().map(NodeView::paused) : Optional.of(false);
    return new Engine.Situation(
        eval.now,
        paused,
        observed.awaitsNode(),
        observed.actsForNode() && !behindGate,
        complete,
        budgetLeft);
  }
}
