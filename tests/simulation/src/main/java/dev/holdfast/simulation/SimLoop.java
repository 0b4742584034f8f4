package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.Effects;
import dev.holdfast.watchdog.Loop;
import dev.holdfast.watchdog.alarm.AlarmFile;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.status.NodeStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One run of the watchdog: the production {@link Loop}, on virtual time and a model's effects. */
abstract class SimLoop implements Effects {
  static final Duration POLL = Duration.ofSeconds(5);

  final SimProcess process;
  private final SeededNode node;
  private Optional<DiagnosisResult> diagnosis = Optional.empty();
  private Runnable cancelPass = () -> {};
  private Instant nextPass = Instant.MAX;

  SimLoop(SeededNode node) {
    this.node = node;
    process = new SimProcess(node.time);
  }

  abstract Loop loop();

  /** The model's checks, and what the process does with the result. */
  abstract void afterPass(Loop.Result result, boolean first);

  Alarms alarms() {
    return diagnosis.map(DiagnosisResult::alarms).orElse(Alarms.NONE);
  }

  final AlarmFile alarmFile(SimState state, String bootId) {
    return new AlarmFile(
        node.flaw == Flaw.FORGETS_ALARMS ? Storage.NONE : state.open("alarms"), bootId);
  }

  final void reconcileWithin(Duration delay) {
    if (node.time.instant().plus(delay).isBefore(nextPass)) {
      cancelPass.run();
      nextPass = node.time.instant().plus(delay);
      cancelPass = process.after(delay, this::reconcile);
    }
  }

  @Override
  public void findPodsOf(Set<String> faults) {}

  @Override
  public void send(NodeEvent event) {
    node.trace(this + ": " + event.reason().text(), event.message());
    node.warnings += event.reason().isWarning() ? 1 : 0;
  }

  @Override
  public int eventsWaiting() {
    return 0;
  }

  // The models have no labels, links, condition or writes of the allocatable.

  @Override
  public void keepHouse(Observation observed, List<String> confirmedLosses) {}

  @Override
  public void guardAllocatable(Observation observed, Set<String> own, Set<String> others) {}

  @Override
  public void setCondition(NodeStatus status) {}

  @Override
  public void leaveConditionAlone() {}

  private void reconcile() {
    nextPass = Instant.MAX;
    boolean first = diagnosis.isEmpty();
    Loop.Result result = loop().reconcile();
    diagnosis = Optional.of(result.status().diagnosis());
    reconcileWithin(Durations.min(result.nextWithin().orElse(POLL), POLL));
    afterPass(result, first);
  }
}
