package dev.holdfast.watchdog.status;

import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.Safeguard;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Everything that is known after one pass of the loop. */
public record NodeStatus(
    Observation observed, DiagnosisResult diagnosis, int budgetLeft, int eventsWaiting) {

  private static final int MAX_ALARMS = 5;

  public Alarms alarms() {
    return diagnosis.alarms();
  }

  boolean seesNode() {
    return observed.node().filter(NodeView::isCurrent).isPresent();
  }

  /** Why the Node cannot be seen. A first answer that is still to come is no failure. */
  Optional<String> apiFailure() {
    return switch (observed.safeguards().get(Safeguard.NODE_WATCH)) {
      case null -> Optional.of("KUBERNETES_SERVICE_HOST is not set");
      case Safeguard.Fails(String why) when !seesNode() -> Optional.of(why);
      default -> Optional.empty();
    };
  }

  List<ResourceDiagnosis> resources() {
    return diagnosis.resources();
  }

  /**
   * The config files from which this node serves a resource. A plugin on the core that reads no
   * files gives no hash.
   */
  List<ConfigFileStatus> servedFiles() {
    return observed.configFiles().stream()
        .filter(file -> file.getResourcesCount() > 0 && !file.getSha256().isEmpty())
        .toList();
  }

  /**
   * The faults that {@code status} shows before their grace is over. It leaves out those that a
   * healthy node has for a while, as in each rollout, and those of {@code ServingRule}, which only
   * repeat the others.
   */
  public Stream<Fault> pending() {
    return alarms().pending().stream()
        .filter(fault ->
            !fault.mayBeLag()
                && fault.subject().check() != Subject.Check.NODE
                && fault.subject().check() != Subject.Check.SERVING);
  }

  /** The hardware that the resource's open alarms are about. */
  List<FailedDevice> failedDevices(String resource) {
    return Stream.of(Subject.Check.COUNT.of(resource), Subject.Check.LINK.of(resource))
        .flatMap(subject -> alarms().failedDevices(subject).stream())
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

  /** The open alarms, for the Node condition. It has no counts, so it changes only when they do. */
  public Optional<NodeEvent> problem() {
    List<NodeEvent> alerts =
        alarms().open().stream()
            .map(alarm ->
                new NodeEvent(
                    alarm.symptom().reason(),
                    StatusPage.prefix(alarm.subject()) + alarm.symptom().description()))
            .toList();
    // A description can have commas of its own.
    String message =
        alerts.stream().limit(MAX_ALARMS).map(NodeEvent::message).collect(Collectors.joining("; "))
            + (alerts.size() > MAX_ALARMS ? "; and " + (alerts.size() - MAX_ALARMS) + " more" : "");
    return alerts.stream().findFirst().map(first -> new NodeEvent(first.reason(), message));
  }
}
