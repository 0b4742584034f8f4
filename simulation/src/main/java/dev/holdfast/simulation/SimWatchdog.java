package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.act.RolloutGate;
import dev.holdfast.watchdog.diagnose.Action;
import dev.holdfast.watchdog.diagnose.Diagnosis;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.History;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Policy;
import dev.holdfast.watchdog.diagnose.Reason;
import dev.holdfast.watchdog.diagnose.Symptom;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One run of the watchdog: the production {@link Expectations}, {@link Diagnosis} and {@link
 * RolloutGate}.
 */
final class SimWatchdog {
  static final Policy POLICY = Policy.DEFAULT;
  static final Duration POLL = Duration.ofSeconds(5);

  final SimProcess process;
  final Instant started;
  private final SimPod pod;
  private final SimNode node;
  private final SimState state;
  private final Expectations expectations;
  private final RolloutGate gate;
  private History history;
  private @Nullable DiagnosisResult diagnosis;
  private Runnable cancelPass = () -> {};
  private Instant nextPass = Instant.MAX;

  SimWatchdog(SimPod pod) {
    this.pod = pod;
    node = pod.release.node;
    process = new SimProcess(node.time);
    started = node.time.instant();
    state = new SimState(node, pod.release.disk);
    expectations =
        new Expectations(
            List.of(),
            Set.of(),
            new HighestCounts(state.open("counts")),
            new HighestCounts(Storage.NONE),
            new PciCounter(Path.of("host")));
    gate =
        new RolloutGate(
            Optional.of(pod.release.id),
            pod::seesAnotherPodsSocket,
            () -> pod.release.owner != null,
            pod::hasASocket,
            started);
    history = History.startingAt(started);
    reconcileWithin(Duration.ZERO);
  }

  boolean hasAlert() {
    return diagnosis != null
        && (!diagnosis.nodeAlerts().isEmpty()
            || diagnosis.resources().stream().anyMatch(each -> !each.alerts().isEmpty()));
  }

  /** Whether a firing alert is about this resource, or about a plugin that can serve none. */
  boolean alertsOn(String resource) {
    return diagnosis != null
        && (diagnosis.nodeAlerts().stream()
                .anyMatch(alert ->
                    alert.symptom().reason() == Reason.PLUGIN_DOWN
                        || alert.symptom() == Symptom.HOST_MOUNT_MISSING)
            || diagnosis.resources().stream()
                .filter(each -> each.name().equals(resource))
                .flatMap(each -> each.alerts().stream())
                .anyMatch(alert -> alert.isFault() || node.flaw != Flaw.WAITS_WITHOUT_END));
  }

  void reconcileWithin(Duration delay) {
    if (node.time.instant().plus(delay).isBefore(nextPass)) {
      cancelPass.run();
      nextPass = node.time.instant().plus(delay);
      cancelPass = process.after(delay, this::reconcile);
    }
  }

  private void reconcile() {
    nextPass = Instant.MAX;
    PluginView view =
        pod.plugin()
            .map(plugin ->
                plugin
                    .process
                    .frozenAt()
                    .<PluginView>map(PluginView.Unresponsive::new)
                    .orElseGet(() -> new PluginView.Answering(plugin.status())))
            .orElseGet(PluginView.Absent::new);
    Observation observed = node.observe(view, pod, state.flush());
    DiagnosisResult next =
        Diagnosis.of(
            observed,
            expectations.update(observed).counts(),
            pod.release.budgetLeft(),
            POLICY,
            history);
    diagnosis = next;
    history = next.history();
    node.invariants.afterPass(pod.release, this);
    for (NodeEvent event : next.events()) {
      node.trace(pod + ": " + event.reason().text() + ": " + event.message());
      node.warnings += event.reason().isWarning() ? 1 : 0;
    }
    next.actions().forEach(this::apply);
    reconcileWithin(Durations.min(next.requeueAfter().orElse(POLL), POLL));
    if (!pod.gateOpen) {
      switch (gate.evaluate(observed, next)) {
        case RolloutGate.Open _ -> pod.gateOpen = true;
        case RolloutGate.Waiting(Duration atMost) -> reconcileWithin(atMost);
        case RolloutGate.Refused(String why, Optional<Action.Kill> kill) -> {
          kill.ifPresent(this::apply);
          node.trace(pod + ": " + why);
          pod.killWatchdog();
        }
      }
    }
  }

  private void apply(Action action) {
    node.actions++;
    node.trace(pod + ": " + action);
    switch (action) {
      case Action.Wake _ -> pod.plugin().ifPresent(plugin -> plugin.process.soon(plugin::wake));
      case Action.Reregister request ->
          pod.plugin()
              .ifPresent(plugin ->
                  plugin.process.soon(() ->
                      plugin.handover.pollThen(() -> {
                        var _ =
                            Optional.ofNullable(plugin.resources.get(request.resource()))
                                .map(resource ->
                                    resource.registrar.reregister(request.registration()));
                      })));
      case Action.Exit _ -> {
        pod.release.exits.add(node.time.instant());
        pod.killPlugin();
      }
      case Action.Kill _ -> {
        node.require(
            pod.plugin().flatMap(plugin -> plugin.process.frozenAt()).isPresent(),
            "a plugin that was not frozen was killed");
        pod.killPlugin();
      }
      case Action.DeletePod _, Action.Reconnect _, Action.Remount _ ->
          node.require(false, "nothing called for " + action);
    }
  }
}
