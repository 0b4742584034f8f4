package dev.holdfast.watchdog.status;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.diagnose.DiagnosisResult.NodeAlert;
import dev.holdfast.watchdog.diagnose.Repair;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.diagnose.Symptom;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.SocketMatches;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The content of {@code holdfast-watchdog status}, for both output formats.
 *
 * @param explanations by resource, why each candidate device was selected or not
 * @param pods the devices that pods have; empty if the kubelet cannot be asked
 */
record StatusPage(
    NodeStatus status,
    List<Repair> repairs,
    Map<String, List<String>> explanations,
    Optional<List<PodDevices>> pods) {
  boolean isHealthy() {
    return problems().isEmpty();
  }

  /** Everything that is wrong, the most basic first. */
  List<String> problems() {
    List<String> problems = new ArrayList<>();
    switch (status.observed().plugin()) {
      case PluginView.Absent _ -> problems.add(Symptom.PLUGIN_DOWN.description());
      case PluginView.Unresponsive _ -> problems.add("the plugin does not answer");
      case PluginView.Denied denied -> problems.add(denied.detail());
      case PluginView.Answering _, PluginView.ThirdParty _ -> {}
    }
    status.diagnosis().nodeAlerts().stream()
        .map(NodeAlert::message)
        .filter(message -> !problems.contains(message))
        .forEach(problems::add);
    KubeletView kubelet = status.observed().kubelet();
    if (kubelet.isDown()) {
      problems.add("the kubelet does not listen on " + kubelet.socket());
    } else if (kubelet.state() == SocketState.DENIED) {
      problems.add(SocketState.denial("connect to", kubelet.socket()));
    }
    if (status.apiFailure().isPresent()) {
      problems.add(
          "the API server cannot be reached, so the Node's counts are unknown and events wait: "
              + status.apiFailure().get());
    }
    status.observed().thirdParty().dra().flatMap(DraView::failure).ifPresent(problems::add);
    for (ConfigFileStatus file : status.observed().configFiles()) {
      String note = file.getServingLastGood() ? " (the last good version is serving)" : "";
      file.getErrorsList().forEach(error -> problems.add(error + note));
    }
    for (ResourceDiagnosis resource : status.resources()) {
      if (resource.symptom().isFault() || resource.alerts().contains(resource.symptom())) {
        problems.add(resource.name() + ": " + resource.message());
      } else {
        String prefix = resource.name() + ": not yet seen to have recovered: ";
        resource.alerts().forEach(alert -> problems.add(prefix + alert.description()));
      }
    }
    return problems;
  }

  List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    status.observed().status().map(PluginStatus::getWarningsList).ifPresent(warnings::addAll);
    status.observed().sent().stream()
        .filter(resource -> resource.getPending() > 0)
        .forEach(resource -> warnings.add(resource.getName() + ": " + resource.getShortfall()));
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
    if (!status.reconnectable().contains(name)) {
      return Optional.empty();
    }
    SocketMatches sockets = status.observed().thirdParty().sockets(name).orElseThrow();
    if (sockets.usable().isEmpty() && resource.counts().listed().orElse(0) > 0) {
      return Optional.of(name + " could not be reconnected: " + sockets.describe());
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
