package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;

/** Faults of a whole process: a plugin that is absent or frozen, and mounts that have gone dead. */
final class ProcessRule {
  /** One long pause of the watchdog's own must not pass for a frozen plugin. */
  static final int MIN_MISSED_PROBES = 3;

  private static final Duration RETRY = Duration.ofMillis(500);
  private static final Duration KILL_AGAIN = Duration.ofSeconds(30);

  private final Evaluation round;
  private final String affected;

  /** {@code resources} are those that the plugin was last known to serve. */
  ProcessRule(Evaluation round, Set<String> resources) {
    this.round = round;
    this.affected =
        resources.isEmpty()
            ? ""
            : " Affected: "
                + Text.some(
                    resources.stream()
                        .map(name -> name + " (" + round.counts(name, Optional.empty()) + ")")
                        .toList(),
                    4)
                + ".";
  }

  AlertState judge(AlertState before, int missedProbes) {
    // A frozen plugin blocks the whole node, so it alone is dealt with during a pause.
    if (round.isPaused() && !(round.seen.plugin() instanceof PluginView.Silent)) {
      return AlertState.QUIET.seeing(Symptom.PAUSED, "", round.now);
    }
    return switch (round.seen.plugin()) {
      case PluginView.Foreign _ -> kubeletAccess(before);
      case PluginView.Absent _ -> absent(before.seeing(Symptom.PLUGIN_DOWN, "", round.now));
      case PluginView.Denied denied ->
          denied(
              before,
              Reason.PLUGIN_DOWN,
              "The watchdog cannot reach the plugin: " + denied.detail());
      case PluginView.Silent silent ->
          silent(
              before.seeing(Symptom.PLUGIN_FROZEN, silent.since().toString(), round.now),
              silent.since(),
              missedProbes);
      case PluginView.Answering answering -> answering(before, answering.status());
    };
  }

  /** After the plugin's rule: once the watchdog has left, it may not reach that plugin again. */
  void remountIfNeeded() {
    boolean pluginFirst =
        round.seen.status().filter(PluginStatus::getFolderDeleted).isPresent()
            && !round.isRestarting()
            && !round.budgetSpentSaid;
    if (round.policy.repairs() && !round.isPaused() && !pluginFirst) {
      round
          .seen
          .kubelet()
          .deletedMount()
          .ifPresent(directory -> round.actions.add(new Action.Remount(directory)));
    }
  }

  private AlertState answering(AlertState before, PluginStatus status) {
    // While a stream lives, the plugin still serves, and a restart would find no kubelet.sock.
    if (!status.getFolderDeleted()
        || status.getResourcesList().stream().anyMatch(ResourceStatus::getStreaming)) {
      return kubeletAccess(before);
    }
    AlertState episode = before.seeing(Symptom.FOLDER_DELETED, status.getInstance(), round.now);
    String why =
        "The kubelet's device-plugin folder was deleted on the host, and the plugin still had the"
            + " old one mounted."
            + affected;
    boolean asked = episode.alert().filter(alert -> alert.key().equals(episode.key())).isPresent();
    if (round.policy.repairs()
        && !asked
        && round.restart(
            new Action.Exit(status.getInstance(), why), why, "the plugin keeps its dead mount")) {
      return episode
          .announced(Symptom.FOLDER_DELETED, round.now)
          .repaired(Repair.Kind.EXIT, 1, round.now);
    }
    return episode;
  }

  private AlertState kubeletAccess(AlertState before) {
    KubeletView kubelet = round.seen.kubelet();
    return kubelet.state() == SocketState.DENIED
        ? denied(
            before,
            Reason.RESOURCE_LOST,
            "The watchdog cannot reach the kubelet: "
                + SocketState.denial("connect to", kubelet.socket()))
        : AlertState.QUIET;
  }

  private AlertState denied(AlertState before, Reason reason, String message) {
    AlertState episode = before.seeing(Symptom.PERMISSION_DENIED, "", round.now);
    if (episode.hasAnnounced(Symptom.PERMISSION_DENIED) || !round.hasLasted(episode, RETRY)) {
      return episode;
    }
    round.tell(reason, message + ".");
    return episode.announced(Symptom.PERMISSION_DENIED, episode.since());
  }

  private AlertState absent(AlertState episode) {
    if (episode.hasAnnounced(Symptom.PLUGIN_DOWN)
        || !round.hasLasted(episode, round.policy.nodeGrace())) {
      return episode;
    }
    round.tell(
        Reason.PLUGIN_DOWN,
        "The plugin has not been running for "
            + Durations.format(round.policy.nodeGrace())
            + "."
            + affected
            + " Only the kubelet can start it; see kubectl logs --previous -c plugin.");
    return episode.announced(Symptom.PLUGIN_DOWN, episode.since());
  }

  private AlertState silent(AlertState episode, Instant since, int missedProbes) {
    var _ = round.isDue(round.now.plus(RETRY));
    if (!round.isDue(since.plus(round.policy.frozenAfter())) || missedProbes < MIN_MISSED_PROBES) {
      return episode;
    }
    String why =
        "The plugin has not answered for "
            + Durations.format(round.policy.frozenAfter())
            + ", and one Allocate call to it would stop every pod from starting on this node."
            + affected;
    boolean known = episode.alert().filter(alert -> alert.key().equals(episode.key())).isPresent();
    AlertState announced = episode.announced(Symptom.PLUGIN_FROZEN, since);
    if (!round.policy.repairs()) {
      if (!known) {
        round.tell(Reason.PLUGIN_DOWN, why + " " + round.doing(""));
      }
      return announced;
    }
    if (known && !round.isDue(announced.alert().orElseThrow().nextRepair())) {
      return announced;
    }
    round.actions.add(new Action.Kill(why));
    return announced.repaired(Repair.Kind.KILL, 1, round.now.plus(KILL_AGAIN));
  }
}
