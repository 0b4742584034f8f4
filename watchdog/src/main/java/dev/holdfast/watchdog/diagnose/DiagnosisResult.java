package dev.holdfast.watchdog.diagnose;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The outcome of one diagnosis.
 *
 * @param history the input of the next diagnosis
 * @param requeueAfter how soon the next diagnosis is needed; empty if the regular poll will do
 */
public record DiagnosisResult(
    History history,
    List<ResourceDiagnosis> resources,
    List<NodeAlert> nodeAlerts,
    List<Action> actions,
    List<NodeEvent> events,
    List<Repair> repairs,
    Optional<Duration> requeueAfter) {
  /** A firing alert that is not about a single resource. */
  public record NodeAlert(Symptom symptom, String detail) {
    public String message() {
      return symptom.describe(detail);
    }
  }
}
