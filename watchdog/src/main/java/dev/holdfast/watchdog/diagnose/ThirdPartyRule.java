package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.observe.KubeletView;
import java.time.Duration;
import java.util.OptionalInt;

/** Whether the kubelet has lost another vendor's plugin, which gives no account of itself. */
final class ThirdPartyRule {
  private static final Duration SLOWEST = Duration.ofMinutes(10);

  private final Evaluation round;
  private final String resource;
  private final Counts counts;

  ThirdPartyRule(Evaluation round, String resource, Counts counts) {
    this.round = round;
    this.resource = resource;
    this.counts = counts;
  }

  AlertState judge(AlertState before, boolean hadDevices) {
    // A plugin that starts again makes a new socket, and gets a new grace period with it.
    String key =
        round.seen.kubelet().neighbours().stream()
            .map(KubeletView.Neighbour::identity)
            .toList()
            .toString();
    Symptom symptom = symptom(before, key, hadDevices);
    AlertState episode =
        before.seeing(symptom, symptom == Symptom.DISCONNECTED ? key : "", round.now);
    if (!symptom.isFault()) {
      return round.closeIfWell(
          resource,
          episode,
          symptom == Symptom.HEALTHY && (have().orElse(0) > 0 || counts.expected().orElse(0) == 0),
          Evaluation.HOLD);
    }
    episode = episode.looksWell(false, round.now);
    var _ = round.hasLasted(episode, Evaluation.HOLD);
    if (!round.hasLasted(episode, round.policy.nodeGrace())) {
      return episode;
    }
    String why = resource + ": " + symptom.words() + " (" + counts + ").";
    if (episode.alert().isEmpty()) {
      round.tell(
          Reason.RESOURCE_LOST,
          why
              + " "
              + (round.policy.canDeletePod()
                  ? round.doing("Deleting its plugin's pod.")
                  : "Nothing is done, because no remedy is set up. Restart its plugin."));
      episode = episode.announced(symptom, episode.since());
    }
    if (!round.policy.repairs()
        || !round.policy.canDeletePod()
        || !round.isDue(episode.alert().orElseThrow().nextRepair())
        || !round.restart(new Action.DeletePod(why), why, "the pod is left alone")) {
      return episode;
    }
    round.repairFailed(resource, episode);
    return episode.repaired(
        Repair.Kind.DELETE_POD,
        episode.attempts() + 1,
        round.now.plus(
            Durations.backOff(round.policy.nodeGrace(), episode.attempts() + 1, SLOWEST)));
  }

  private OptionalInt have() {
    return counts.kubelet().isPresent() ? counts.kubelet() : counts.node();
  }

  private Symptom symptom(AlertState before, String key, boolean hadDevices) {
    if (round.isPaused()) {
      return Symptom.PAUSED;
    }
    if (round.seen.kubelet().state() == SocketState.DEAD
        || round.seen.kubelet().state() == SocketState.MISSING) {
      return Symptom.KUBELET_DOWN;
    }
    if (have().isEmpty()) {
      return Symptom.UNVERIFIED;
    }
    if (have().getAsInt() > 0 || counts.expected().orElse(0) == 0) {
      return Symptom.HEALTHY;
    }
    if (!hadDevices && round.isStartingUp()) {
      return Symptom.STARTING;
    }
    // Any plugin's next list or allocation rewrites the checkpoint, so evidence that has lasted is
    // kept.
    boolean known =
        before.symptom() == Symptom.DISCONNECTED
            && before.key().equals(key)
            && Durations.elapsed(before.since(), Evaluation.HOLD, round.now);
    if (known
        || round
            .seen
            .kubelet()
            .checkpointed()
            .filter(healthy -> healthy.contains(resource))
            .isPresent()) {
      return Symptom.DISCONNECTED;
    }
    // With capacity left, the plugin itself has called every device unhealthy: that is for the
    // supply rule.
    return round
            .seen
            .currentNode()
            .filter(node -> node.capacity().getOrDefault(resource, 0) == 0)
            .isPresent()
        ? Symptom.UNREGISTERED
        : Symptom.HEALTHY;
  }
}
