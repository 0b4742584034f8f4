package dev.holdfast.watchdog.status;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.DiagnosisResult.NodeAlert;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.diagnose.Symptom;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.Observation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Everything that is known after one pass of the loop.
 *
 * @param apiFailure why the Node cannot be seen
 */
public record NodeStatus(
    Observation observed,
    DiagnosisResult diagnosis,
    int budgetLeft,
    Optional<String> apiFailure,
    int eventsWaiting) {
  List<ResourceDiagnosis> resources() {
    return diagnosis.resources();
  }

  /** The config files from which this node serves a resource. An older plugin gives no hash. */
  List<ConfigFileStatus> servedFiles() {
    return observed.configFiles().stream()
        .filter(file -> file.getResourcesCount() > 0 && !file.getSha256().isEmpty())
        .toList();
  }

  /** Whether a Warning is open, as opposed to a fault that was only just seen. */
  boolean hasAlert() {
    return problem().isPresent()
        || observed.configFiles().stream().anyMatch(file -> file.getErrorsCount() > 0);
  }

  /** The resources in WATCHDOG_RECONNECT that Holdfast's own plugin does not serve. */
  List<String> reconnectable() {
    return observed.thirdParty().sockets().keySet().stream()
        .filter(name -> !DraView.isDriver(name) && observed.sent(name).isEmpty())
        .toList();
  }

  boolean isReconnected(String resource) {
    return reconnectable().contains(resource)
        && observed.thirdParty().reconnect(resource).socket().isPresent();
  }

  /**
   * The firing alerts, for the Node condition. It has no counts, so it changes only when they do.
   */
  public Optional<NodeEvent> problem() {
    List<NodeEvent> alerts = new ArrayList<>();
    for (NodeAlert alert : diagnosis.nodeAlerts()) {
      alerts.add(new NodeEvent(alert.symptom().reason(), alert.symptom().description()));
    }
    for (ResourceDiagnosis resource : resources()) {
      for (Symptom alert : resource.alerts()) {
        alerts.add(new NodeEvent(alert.reason(), resource.name() + ": " + alert.description()));
      }
    }
    String message = Text.some(alerts.stream().map(NodeEvent::message).toList(), 5);
    return alerts.stream().findFirst().map(first -> new NodeEvent(first.reason(), message));
  }
}
