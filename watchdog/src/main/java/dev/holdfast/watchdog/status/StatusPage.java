package dev.holdfast.watchdog.status;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.vendor.SocketMatches;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.watchdog.alarm.Alarm;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.Safeguard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The content of {@code holdfast-watchdog status}, for both output formats.
 *
 * @param explanations by resource, why each candidate device was selected or not
 * @param pods the devices that pods have; empty if the kubelet cannot be asked
 */
record StatusPage(
    Audience audience,
    NodeStatus status,
    List<Repair> repairs,
    Map<String, List<String>> explanations,
    Optional<List<PodDevices>> pods) {
  boolean isHealthy() {
    return problems().isEmpty();
  }

  /** Everything that is wrong, the most basic first. */
  List<String> problems() {
    List<String> problems = new ArrayList<>(faults(/* ofResources= */ false));
    KubeletView kubelet = status.observed().kubelet();
    if (kubelet.isDown()) {
      problems.add("the kubelet does not listen on " + kubelet.socket());
    }
    boolean refused =
        status.observed().safeguards().get(Safeguard.NODE_READS) instanceof Safeguard.Fails;
    if (status.apiFailure().isPresent() && !refused) {
      problems.add(
          "the Node cannot be seen, so its counts are unknown: " + status.apiFailure().get());
    }
    if (status.observed().awaitsNode()
        && status.resources().stream().anyMatch(each -> each.symptom() == Symptom.STARTING)) {
      problems.add(
          "a resource has no devices, and only the Node can tell whether it has just started");
    }
    status.observed().thirdParty().dra().flatMap(DraView::failure).ifPresent(problems::add);
    for (ConfigFileStatus file : status.observed().configFiles()) {
      String note = file.getServingLastGood() ? " (the last good version is serving)" : "";
      audience.errors(file).forEach(error -> problems.add(error + note));
    }
    problems.addAll(faults(/* ofResources= */ true));
    return problems;
  }

  /** The open alarms, and then the faults that are within their grace. */
  private List<String> faults(boolean ofResources) {
    return Stream.concat(
            status.alarms().open().stream()
                .filter(alarm -> alarm.subject().isResource() == ofResources)
                .map(this::describe),
            status
                .pending()
                .filter(fault -> fault.subject().isResource() == ofResources)
                .map(this::describe))
        .toList();
  }

  static String prefix(Subject subject) {
    return subject.isResource() ? subject.name() + ": " : "";
  }

  private String describe(Fault fault) {
    // The plugin may only be slow, so it is not called frozen until the grace is over.
    boolean mayBeSlow =
        fault.symptom() == Symptom.PLUGIN_FROZEN && fault.subject().equals(Subject.PROCESS);
    return mayBeSlow
        ? "the plugin does not answer"
        : prefix(fault.subject()) + audience.describe(fault.symptom(), fault.detail());
  }

  private String describe(Alarm alarm) {
    String lately = status.alarms().isCurrent(alarm) ? "" : "not yet seen to have recovered: ";
    return prefix(alarm.subject()) + lately + audience.describe(alarm.symptom(), alarm.detail());
  }

  List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    status.observed().status().map(audience::warnings).ifPresent(warnings::addAll);
    status.observed().thirdParty().dra().flatMap(DraView::classFailure).ifPresent(warnings::add);
    status.resources().forEach(each -> thirdPartyWarning(each).ifPresent(warnings::add));
    return warnings;
  }

  /** Shows a wrong name or socket before the day on which it is needed. */
  private Optional<String> thirdPartyWarning(ResourceDiagnosis resource) {
    String name = resource.name();
    if (resource.thirdParty()
        && resource.counts().expected().orElse(0) == 0
        && resource.counts().listed().orElse(1) == 0) {
      return Optional.of(
          name + " is neither on this node nor expected; if it should be, check its name");
    }
    if (!status.reconnectable().contains(name) || resource.symptom() == Symptom.PLUGIN_FROZEN) {
      return Optional.empty();
    }
    SocketMatches sockets = status.observed().thirdParty().sockets(name).orElseThrow();
    if (sockets.usable().isEmpty() && resource.counts().listed().orElse(0) > 0) {
      return Optional.of(name + " cannot be reconnected if it is lost: " + sockets.describe());
    }
    return Optional.of(
            name
                + " was reconnected, and may miss a health change; restart its plugin when"
                + " convenient")
        .filter(_ -> status.isReconnected(name));
  }

  /** Explains a pool that has no healthy device. Returns nothing for any other. */
  List<String> whyEmpty(ResourceDiagnosis resource) {
    return resource.counts().sent().orElse(1) == 0
        ? explanations.getOrDefault(resource.name(), List.of())
        : List.of();
  }
}
