package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Faults that leave the counts as they are, and make them worthless. They only alert. */
final class NodeRule {
  /** A rollout takes about 20 s on a node, and longer on a slow one. */
  static final Duration HANDOVER_DEADLINE = Duration.ofMinutes(5);

  // A write that fails once is tried again within this time.
  private static final Duration SECOND_TRY = Duration.ofSeconds(3);

  private final Evaluation round;
  private final Map<Symptom, String> found = new EnumMap<>(Symptom.class);

  NodeRule(Evaluation round) {
    this.round = round;
    round
        .seen
        .status()
        .ifPresent(plugin -> {
          plugin
              .getFaultsList()
              .forEach(fault ->
                  symptom(fault)
                      .ifPresent(symptom -> found.putIfAbsent(symptom, fault.getDetail())));
          if (plugin.getRole() != Role.ROLE_OWNER) {
            found.put(
                Symptom.HANDOVER_STALLED,
                "this node has run two Holdfast pods for "
                    + Durations.format(HANDOVER_DEADLINE)
                    + "; see kubectl rollout status, and if they belong to two installations, set"
                    + " HOLDFAST_RELEASE in each");
          }
        });
    round.seen.stateFailure().ifPresent(why -> found.putIfAbsent(Symptom.STATE_NOT_STORED, why));
  }

  Map<Symptom, AlertState> judge(Map<Symptom, AlertState> before) {
    Map<Symptom, AlertState> next = new EnumMap<>(Symptom.class);
    if (round.isPaused()) {
      return next;
    }
    found.forEach((symptom, detail) -> {
      AlertState episode =
          before
              .getOrDefault(symptom, AlertState.QUIET)
              .seeing(symptom, "", round.now)
              .looksWell(false, round.now);
      if (episode.alert().isEmpty() && round.hasLasted(episode, grace(symptom))) {
        round.tell(
            symptom.reason(), "On this node " + new NodeAlert(symptom, detail).message() + ".");
        episode = episode.announced(symptom, episode.since());
      }
      next.put(symptom, episode);
    });
    before.forEach((symptom, episode) -> {
      if (!found.containsKey(symptom) && episode.alert().isPresent()) {
        // A plugin that is out of sight has cured nothing.
        AlertState ending =
            episode.looksWell(
                round.seen.status().isPresent()
                    || round.seen.plugin() instanceof PluginView.Foreign,
                round.now);
        if (ending
            .wellSince()
            .filter(since -> round.isDue(since.plus(Evaluation.HOLD)))
            .isPresent()) {
          round.tell(Reason.PLUGIN_RECOVERED, "This is over: " + symptom.words() + ".");
        } else {
          next.put(symptom, ending);
        }
      }
    });
    return next;
  }

  List<NodeAlert> alerts(Map<Symptom, AlertState> episodes) {
    return episodes.keySet().stream()
        .filter(symptom -> episodes.getOrDefault(symptom, AlertState.QUIET).alert().isPresent())
        .map(symptom -> new NodeAlert(symptom, found.getOrDefault(symptom, "")))
        .toList();
  }

  private Duration grace(Symptom symptom) {
    return switch (symptom) {
      case HANDOVER_STALLED -> HANDOVER_DEADLINE;
      case HOST_MOUNT_MISSING, STATE_NOT_STORED ->
          Durations.min(SECOND_TRY, round.policy.nodeGrace());
      default -> round.policy.nodeGrace();
    };
  }

  private static Optional<Symptom> symptom(NodeFault fault) {
    return switch (fault.getKind()) {
      case SCAN_STALLED -> Optional.of(Symptom.SCAN_STALLED);
      case HOST_MOUNT_MISSING -> Optional.of(Symptom.HOST_MOUNT_MISSING);
      case STATE_NOT_STORED -> Optional.of(Symptom.STATE_NOT_STORED);
      case LABELS_UNKNOWN -> Optional.of(Symptom.LABELS_UNKNOWN);
      case KIND_UNSPECIFIED, UNRECOGNIZED -> Optional.empty();
    };
  }
}
