package dev.holdfast.watchdog.diagnose;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The outcome of one diagnosis.
 *
 * @param lookAgain how soon something falls due; empty if the regular poll will do
 */
public record DiagnosisResult(
    History history,
    List<ResourceDiagnosis> findings,
    List<NodeAlert> nodeAlerts,
    List<Action> actions,
    List<NodeEvent> notices,
    List<Repair> repairs,
    Optional<Duration> lookAgain) {
  public boolean hasAlert() {
    return !nodeAlerts.isEmpty()
        || findings.stream().anyMatch(finding -> !finding.alerts().isEmpty());
  }
}
