package dev.holdfast.watchdog.status;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.NodeAlert;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Symptom;
import dev.holdfast.watchdog.observe.Observation;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Everything known after one round. {@code apiTrouble} is why the Node cannot be seen. */
public record NodeStatus(
    Observation seen,
    DiagnosisResult verdict,
    int budgetLeft,
    Optional<String> apiTrouble,
    int eventsWaiting) {

  public List<ConfigFileStatus> configFiles() {
    return seen.status().map(PluginStatus::getConfigFilesList).orElse(List.of());
  }

  public boolean isPaused() {
    return seen.isPaused();
  }

  /** The open alerts as one notice, without counts, so that it changes only when they do. */
  public Optional<NodeEvent> problem() {
    List<Symptom> faults =
        Stream.concat(
                verdict.nodeAlerts().stream().map(NodeAlert::symptom),
                verdict.findings().stream().flatMap(finding -> finding.alerts().stream()))
            .toList();
    List<String> parts =
        Stream.concat(
                verdict.nodeAlerts().stream().map(alert -> alert.symptom().words()),
                verdict.findings().stream()
                    .flatMap(finding ->
                        finding.alerts().stream()
                            .map(alert -> finding.resource() + ": " + alert.words())))
            .toList();
    return faults.stream()
        .findFirst()
        .map(first -> new NodeEvent(first.reason(), Text.some(parts, 5)));
  }
}
