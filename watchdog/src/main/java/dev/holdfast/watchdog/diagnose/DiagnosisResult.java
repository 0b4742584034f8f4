package dev.holdfast.watchdog.diagnose;

import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Repair;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The outcome of one diagnosis.
 *
 * @param history the input of the next diagnosis
 * @param unsent the events that the pause keeps in the log
 * @param needsPodsOf the faults whose pods must be named; only a change in them matters
 * @param requeueAfter how soon the next diagnosis is needed; empty if the regular poll will do
 */
public record DiagnosisResult(
    History history,
    List<ResourceDiagnosis> resources,
    List<Action> actions,
    List<NodeEvent> events,
    List<NodeEvent> unsent,
    List<Repair> repairs,
    Set<String> needsPodsOf,
    Optional<Duration> requeueAfter) {

  public Alarms alarms() {
    return history.alarms();
  }
}
