package dev.holdfast.watchdog.diagnose;

import static java.util.Objects.requireNonNull;

import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.diagnose.DiagnosisResult.NodeAlert;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A pure function from one observation and the history to the actions to take and the events to
 * send. It runs the rules in this order:
 *
 * <ol>
 *   <li>{@link ProcessRule} and {@link CrashRule} for the plugin's process.
 *   <li>For each resource, {@link RegistrationRule}, {@link ThirdPartyRule} or {@link DraRule}, and
 *       then {@link DeviceCountRule}.
 *   <li>{@link ConfigRule} and {@link NodeRule}.
 *   <li>For each resource, {@link ServingRule}, which alerts on whatever the others have missed.
 * </ol>
 */
public final class Diagnosis {
  private final Evaluation eval;
  private final History history;
  private final Map<String, ResourceHistory> nextHistory = new TreeMap<>();
  private final List<ResourceDiagnosis> resources = new ArrayList<>();

  private Diagnosis(Evaluation eval, History history) {
    this.eval = eval;
    this.history = history;
  }

  public static DiagnosisResult of(
      Observation observed,
      Map<String, Expected> expected,
      int budgetLeft,
      Policy policy,
      History history) {
    return new Diagnosis(new Evaluation(observed, expected, budgetLeft, policy, history), history)
        .run();
  }

  private DiagnosisResult run() {
    PluginView view = eval.observed.plugin();
    int missedProbes = view instanceof PluginView.Unresponsive ? history.missedProbes() + 1 : 0;
    ProcessRule processRule = new ProcessRule(eval, knownResources());
    AlertState process = processRule.evaluate(history.process(), missedProbes);
    CrashRule crashes = history.crashes().evaluate(eval, process);
    Optional<Map<String, ConfigFileStatus>> files = history.configFiles();
    switch (view) {
      case PluginView.Answering(PluginStatus status) -> {
        evaluateOwnResources(status);
        // During a rollout both pods read the same files, and one report is enough.
        if (status.getRole() != Role.ROLE_YIELDING) {
          files = Optional.of(ConfigRule.evaluate(eval, files));
        }
      }
      case PluginView.ThirdParty _ -> {}
      case PluginView.Absent _, PluginView.Denied _, PluginView.Unresponsive _ ->
          copyToResources(
              crashes.firing() && process.alert().isEmpty()
                  ? process.fired(Symptom.PLUGIN_CRASHING, process.since())
                  : process);
    }
    eval.expected.keySet().stream().filter(eval::isThirdParty).forEach(this::evaluateThirdParty);
    processRule.remountIfNeeded();
    NodeRule nodeRule = new NodeRule(eval);
    Map<Symptom, AlertState> nodeFaults = nodeRule.evaluate(history.nodeFaults());
    List<NodeAlert> nodeAlerts = new ArrayList<>();
    process.alert().ifPresent(alert -> nodeAlerts.add(new NodeAlert(alert.symptom(), "")));
    if (crashes.firing()) {
      nodeAlerts.add(
          new NodeAlert(Symptom.PLUGIN_CRASHING, "see kubectl logs --previous -c plugin"));
    }
    nodeAlerts.addAll(nodeRule.alerts(nodeFaults));
    resources.replaceAll(this::evaluateServing);
    return new DiagnosisResult(
        new History(
            history.started(),
            process,
            missedProbes,
            crashes,
            Map.copyOf(nextHistory),
            nodeFaults,
            eval.budgetSpentReported,
            Map.copyOf(eval.podDeletions),
            files),
        List.copyOf(resources),
        List.copyOf(nodeAlerts),
        eval.actions.stream().distinct().toList(),
        List.copyOf(eval.events),
        List.copyOf(eval.repairs),
        eval.requeueAfter());
  }

  private void evaluateOwnResources(PluginStatus plugin) {
    for (ResourceStatus resource : plugin.getResourcesList()) {
      String name = resource.getName();
      ResourceHistory.Update result =
          new RegistrationRule(eval, plugin, resource, eval.counts(name)).evaluate(previous(name));
      evaluateDeviceCount(name, result.history(), result.detail());
    }
    if (eval.isRestarting()) {
      // The new process gets a full set of attempts for every resource.
      Instant nextAt = eval.now.plus(RegistrationRule.REGISTER_GRACE);
      nextHistory.replaceAll((_, old) ->
          old.registration().attempts().count() == 0
              ? old
              : old.withRegistration(old.registration().withAttempt(Repair.Kind.EXIT, 0, nextAt)));
    }
    // What is left is expected, but the plugin does not serve it.
    Symptom symptom = plugin.getRole() == Role.ROLE_OWNER ? Symptom.HEALTHY : Symptom.HANDOVER;
    AlertState unserved =
        AlertState.INITIAL.withSymptom(eval.isPaused() ? Symptom.PAUSED : symptom, eval.now);
    for (String name : eval.expected.keySet()) {
      if (!nextHistory.containsKey(name) && !eval.isThirdParty(name)) {
        evaluateDeviceCount(name, previous(name).withRegistration(unserved), "");
      }
    }
  }

  private void evaluateThirdParty(String name) {
    Counts counts = eval.counts(name);
    ResourceHistory before =
        counts.listed().orElse(0) > 0 ? previous(name).withDevices() : previous(name);
    ResourceHistory.Update result =
        DraView.isDriver(name)
            ? new DraRule(eval, name, counts).evaluate(before)
            : new ThirdPartyRule(eval, name, counts).evaluate(before);
    evaluateDeviceCount(name, result.history(), result.detail());
  }

  /** {@code detail} explains the symptom that the rule for the registration has found. */
  private void evaluateDeviceCount(String name, ResourceHistory resource, String detail) {
    Symptom symptom = resource.registration().symptom();
    // The Node trails the kubelet by up to ten seconds, and a busy kubelet the plugin. Neither is a
    // fault.
    boolean catchingUp =
        (symptom == Symptom.NODE_STALE
                || symptom == Symptom.PROBABLY_DISPLACED
                || resource.registration().awaitsList())
            && !resource.registration().isFiring(symptom);
    boolean registered =
        catchingUp
            || symptom == Symptom.HEALTHY
            || symptom == Symptom.ALLOCATE_FAILING
            || symptom == Symptom.UNVERIFIED;
    // Once the other pod serves, its watchdog counts the devices.
    AlertState before =
        symptom == Symptom.HANDOVER ? resource.deviceCount().resolved() : resource.deviceCount();
    DeviceCountRule rule = new DeviceCountRule(eval, name, eval.counts(name));
    ResourceHistory next = resource.withDeviceCount(rule.evaluate(before, registered, resource));
    switch (next.deviceCount().symptom()) {
      case DEVICES_MISSING -> add(name, next, Symptom.DEVICES_MISSING, rule.describe());
      case STARTING -> add(name, next, Symptom.STARTING, "");
      default ->
          add(name, next, catchingUp ? Symptom.CATCHING_UP : symptom, catchingUp ? "" : detail);
    }
  }

  /**
   * While the plugin cannot be asked, each resource takes on the alert of the process, so that each
   * is reported as restored when it is back.
   */
  private void copyToResources(AlertState process) {
    for (String name : knownResources()) {
      ResourceHistory before = previous(name);
      AlertState state = before.registration().withSymptom(process.symptom(), eval.now).notClear();
      if (process.alert().isPresent() && state.alert().isEmpty()) {
        AlertState.Alert alert = process.alert().get();
        state = state.fired(alert.symptom(), alert.startedAt());
        if (alert.attempts().last().isPresent()) {
          state = state.withAttempt(alert.attempts().last().get(), 0, eval.now);
        }
      }
      add(name, before.withRegistration(state), process.symptom(), "");
    }
  }

  private ResourceDiagnosis evaluateServing(ResourceDiagnosis soFar) {
    String name = soFar.name();
    ResourceHistory resource = requireNonNull(nextHistory.get(name));
    ServingRule.Memory serving =
        new ServingRule(eval, soFar).evaluate(resource.serving(), resource.hadDevices());
    nextHistory.put(name, resource.withServing(serving));
    AlertState state = serving.state();
    List<Symptom> alerts = firing(state);
    return alerts.isEmpty()
        ? soFar
        : new ResourceDiagnosis(
            name, soFar.thirdParty(), soFar.counts(), state.symptom(), soFar.detail(), alerts);
  }

  private void add(String name, ResourceHistory next, Symptom symptom, String detail) {
    nextHistory.put(name, next);
    List<Symptom> alerts = firing(next.registration(), next.deviceCount());
    resources.add(
        new ResourceDiagnosis(
            name, eval.isThirdParty(name), eval.counts(name), symptom, detail, alerts));
  }

  /** The resources that the plugin has served, or should serve. */
  private Set<String> knownResources() {
    Set<String> names = new TreeSet<>(history.resources().keySet());
    names.addAll(eval.expected.keySet());
    names.removeIf(eval::isThirdParty);
    return names;
  }

  /** A pause resolves the alerts. Whatever is still wrong after the pause fires again. */
  private ResourceHistory previous(String name) {
    ResourceHistory old = history.resources().getOrDefault(name, ResourceHistory.INITIAL);
    return eval.isPaused()
        ? old.withRegistration(old.registration().resolved())
            .withDeviceCount(old.deviceCount().resolved())
        : old;
  }

  private static List<Symptom> firing(AlertState... states) {
    return Stream.of(states)
        .flatMap(state -> state.alert().stream().map(AlertState.Alert::symptom))
        .toList();
  }
}
