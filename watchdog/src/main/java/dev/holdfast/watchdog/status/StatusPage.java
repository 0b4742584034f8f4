package dev.holdfast.watchdog.status;

import dev.holdfast.common.kubelet.PodDevices;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.watchdog.diagnose.NodeAlert;
import dev.holdfast.watchdog.diagnose.Repair;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.diagnose.Symptom;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PluginView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The answer to {@code holdfast-watchdog status}.
 *
 * @param explanations why each candidate was taken or left, by resource
 * @param holdings empty if the kubelet cannot be asked
 */
public record StatusPage(
    NodeStatus situation,
    List<Repair> repairs,
    Map<String, List<String>> explanations,
    Optional<List<PodDevices>> holdings) {
  public static StatusPage of(
      NodeStatus situation,
      StatusStore board,
      Map<String, List<String>> explanations,
      Optional<List<PodDevices>> holdings) {
    Set<String> watched =
        situation.verdict().findings().stream()
            .map(ResourceDiagnosis::resource)
            .collect(Collectors.toSet());
    return new StatusPage(
        situation,
        board.totals().recent(),
        explanations,
        holdings.map(all ->
            all.stream()
                .filter(holding -> watched.contains(holding.resource()))
                .sorted(Comparator.comparing(PodDevices::resource).thenComparing(PodDevices::pod))
                .toList()));
  }

  public boolean isWell() {
    return problems().isEmpty();
  }

  /** Everything that is wrong, the most basic first. */
  List<String> problems() {
    List<String> problems = new ArrayList<>();
    switch (situation.seen().plugin()) {
      case PluginView.Absent _ -> problems.add(Symptom.PLUGIN_DOWN.words());
      case PluginView.Silent _ -> problems.add("the plugin does not answer");
      case PluginView.Denied denied -> problems.add(denied.detail());
      case PluginView.Answering _, PluginView.Foreign _ -> {}
    }
    situation.verdict().nodeAlerts().stream()
        .map(NodeAlert::message)
        .filter(message -> !problems.contains(message))
        .forEach(problems::add);
    KubeletView kubelet = situation.seen().kubelet();
    if (kubelet.state() != SocketState.LISTENING) {
      problems.add(
          kubelet.state() == SocketState.DENIED
              ? SocketState.denial("connect to", kubelet.socket())
              : "the kubelet does not listen on " + kubelet.socket());
    }
    situation
        .apiTrouble()
        .ifPresent(why ->
            problems.add(
                "the API server cannot be reached, so the Node's counts are unknown and events"
                    + " wait: "
                    + why));
    situation
        .configFiles()
        .forEach(file ->
            file.getErrorsList()
                .forEach(error ->
                    problems.add(
                        error
                            + (file.getServingLastGood()
                                ? " (the last good version is serving)"
                                : ""))));
    for (ResourceDiagnosis finding : situation.verdict().findings()) {
      if (finding.symptom().isFault() || finding.alerts().contains(finding.symptom())) {
        problems.add(finding.resource() + ": " + finding.diagnosis());
      } else {
        finding
            .alerts()
            .forEach(alert ->
                problems.add(
                    finding.resource() + ": not yet seen to have recovered: " + alert.words()));
      }
    }
    return problems;
  }

  List<String> warnings() {
    return situation.seen().status().stream()
        .flatMap(status ->
            Stream.concat(
                status.getWarningsList().stream(),
                status.getResourcesList().stream()
                    .filter(resource -> resource.getPending() > 0)
                    .map(resource -> resource.getName() + ": " + resource.getShortfall())))
        .toList();
  }

  /** For a pool without a healthy device, why; else nothing. */
  List<String> whyEmpty(ResourceDiagnosis finding) {
    return finding.counts().sent().orElse(1) == 0
        ? explanations.getOrDefault(finding.resource(), List.of())
        : List.of();
  }
}
