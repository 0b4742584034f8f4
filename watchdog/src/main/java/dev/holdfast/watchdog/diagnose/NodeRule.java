package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.diagnose.DiagnosisResult.NodeAlert;
import dev.holdfast.watchdog.observe.KubeletView.HeldTwice;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Alerts on faults that the device counts do not show, such as a stalled scan or a rollout that
 * does not finish. It repairs nothing.
 */
final class NodeRule {
  /** A rollout takes about 20 s on a node, and longer on a slow one. */
  private static final Duration HANDOVER_DEADLINE = Duration.ofMinutes(5);

  // A write that fails once is tried again within this time.
  private static final Duration WRITE_RETRY = Duration.ofSeconds(3);

  private final Evaluation eval;

  /** The faults in this observation, each with its detail. */
  private final Map<Symptom, String> found = new EnumMap<>(Symptom.class);

  /** The resources that pods hold and the plugin no longer serves. */
  private final List<String> withdrawn;

  NodeRule(Evaluation eval) {
    this.eval = eval;
    Optional<PluginStatus> plugin = eval.observed.status();
    for (NodeFault fault : plugin.map(PluginStatus::getFaultsList).orElse(List.of())) {
      symptom(fault).ifPresent(symptom -> found.putIfAbsent(symptom, fault.getDetail()));
    }
    if (plugin.isPresent() && !eval.observed.hasRole(Role.ROLE_OWNER)) {
      found.put(
          Symptom.HANDOVER_STALLED,
          "this node has run two Holdfast pods for "
              + Durations.format(HANDOVER_DEADLINE)
              + "; see kubectl rollout status, and if they belong to two installations, set"
              + " HOLDFAST_RELEASE in each");
    }
    eval.observed.stateFailure().ifPresent(why -> found.putIfAbsent(Symptom.STATE_NOT_STORED, why));
    withdrawn =
        eval.expected.entrySet().stream()
            .filter(entry -> entry.getValue().withdrawn())
            .map(Map.Entry::getKey)
            .toList();
    if (!withdrawn.isEmpty()) {
      found.put(
          Symptom.WITHDRAWN_IN_USE,
          Text.some(withdrawn.stream().map(this::withHolders).toList(), 8)
              + ". Those pods can fail when the kubelet next restarts. Restore the pool or the"
              + " Node's label, or move the pods");
    }
    List<String> twice =
        eval.observed.kubelet().holders().twice().stream()
            .filter(held -> isGuarded(held.resource()))
            .map(NodeRule::describe)
            .toList();
    if (!twice.isEmpty()) {
      found.merge(
          Symptom.HELD_TWICE,
          "the kubelet gave "
              + Text.some(twice, 3)
              + ". Delete one pod of each pair, and check the work of the other",
          (fromPlugin, fromKubelet) -> fromKubelet + ". Also, " + fromPlugin);
    }
  }

  /** Only the plugin can tell whether one of its own resources is shared. */
  private boolean isGuarded(String resource) {
    return eval.isThirdParty(resource)
        || (eval.observed.status().isPresent() && eval.expected.containsKey(resource));
  }

  private static String describe(HeldTwice held) {
    return "the ID %s of %s to the pod %s"
        .formatted(
            Text.quote(held.id()), held.resource(), String.join(" and the pod ", held.pods()));
  }

  private String withHolders(String resource) {
    List<String> pods =
        eval.observed.kubelet().podsUsing(resource).stream().map(pod -> "the pod " + pod).toList();
    return resource + " (" + Text.some(pods, 2) + ")";
  }

  Map<Symptom, AlertState> evaluate(Map<Symptom, AlertState> before) {
    Map<Symptom, AlertState> next = new EnumMap<>(Symptom.class);
    if (eval.isPaused()) {
      return next;
    }
    found.forEach((symptom, detail) -> {
      AlertState state = before.getOrDefault(symptom, AlertState.INITIAL);
      // Pods and resources that are affected later need an event that names them too.
      AlertState.Occurrence which =
          switch (symptom) {
            case STALE_ALLOCATION, HELD_TWICE -> new AlertState.Occurrence.OfDetail(detail);
            case WITHDRAWN_IN_USE -> new AlertState.Occurrence.OfDetail(withdrawn.toString());
            default -> new AlertState.Occurrence.Any();
          };
      next.put(symptom, fireIfDue(state.withSymptom(symptom, which, eval.now).notClear(), detail));
    });
    before.forEach((symptom, state) -> {
      if (!found.containsKey(symptom) && state.alert().isPresent()) {
        resolveIfDue(state).ifPresent(firing -> next.put(symptom, firing));
      }
    });
    return next;
  }

  List<NodeAlert> alerts(Map<Symptom, AlertState> states) {
    return states.values().stream()
        .filter(state -> state.alert().isPresent())
        .map(state -> new NodeAlert(state.symptom(), found.getOrDefault(state.symptom(), "")))
        .toList();
  }

  private AlertState fireIfDue(AlertState state, String detail) {
    if (state.isFiringForThisOccurrence()) {
      return state;
    }
    Duration grace =
        switch (state.symptom()) {
          case HANDOVER_STALLED -> HANDOVER_DEADLINE;
          case HOST_MOUNT_MISSING,
              STATE_NOT_STORED,
              STALE_ALLOCATION,
              HELD_TWICE,
              WITHDRAWN_IN_USE ->
              Durations.min(WRITE_RETRY, eval.policy.nodeGrace());
          default -> eval.policy.nodeGrace();
        };
    if (!eval.hasLasted(state, grace)) {
      return eval.requeueWhenLasted(state, grace);
    }
    // The next list has the pods' names, and may show that they have gone.
    if (eval.observed.kubelet().holders().awaitsList()
        && (state.symptom() == Symptom.HELD_TWICE || state.symptom() == Symptom.WITHDRAWN_IN_USE)) {
      return state;
    }
    eval.emit(state.symptom().reason(), "On this node " + state.symptom().describe(detail) + ".");
    return state.fired();
  }

  /** Returns nothing once the alert is resolved. */
  private Optional<AlertState> resolveIfDue(AlertState state) {
    // A plugin that does not answer reports no faults, which does not mean that they are gone.
    if (eval.observed.status().isEmpty() && !eval.observed.isWatchdogOnly()) {
      return Optional.of(state.notClear());
    }
    Instant resolveAt = state.clearSince().orElse(eval.now).plus(Evaluation.SETTLE);
    if (!eval.hasReached(resolveAt)) {
      eval.requeueAt(resolveAt);
      return Optional.of(state.clear(eval.now));
    }
    eval.emit(
        Reason.PLUGIN_RECOVERED,
        "It is no longer true that " + state.symptom().description() + ".");
    return Optional.empty();
  }

  private static Optional<Symptom> symptom(NodeFault fault) {
    return switch (fault.getKind()) {
      case SCAN_STALLED -> Optional.of(Symptom.SCAN_STALLED);
      case HOST_MOUNT_MISSING -> Optional.of(Symptom.HOST_MOUNT_MISSING);
      case STATE_NOT_STORED -> Optional.of(Symptom.STATE_NOT_STORED);
      case LABELS_UNKNOWN -> Optional.of(Symptom.LABELS_UNKNOWN);
      case STALE_ALLOCATION -> Optional.of(Symptom.STALE_ALLOCATION);
      case PINNING_FAILED -> Optional.of(Symptom.PINNING_FAILED);
      case CHECKPOINT_UNREADABLE -> Optional.of(Symptom.CHECKPOINT_UNREADABLE);
      case HELD_TWICE -> Optional.of(Symptom.HELD_TWICE);
      case KIND_UNSPECIFIED, UNRECOGNIZED -> Optional.empty();
    };
  }
}
