package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * The last step for a third-party plugin or driver: a Warning, and its pod's deletion if set up.
 */
record Escalation(Evaluation eval, String resource, Counts counts) {
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(10);

  /** The sentence with which an event about this fault starts. */
  String why(Symptom symptom, String detail) {
    return resource + ": " + symptom.describe(detail) + " (" + counts + ").";
  }

  AlertState escalate(AlertState before, String why) {
    Optional<PodSelector> pod =
        Optional.ofNullable(eval.policy.thirdParty().deletePod().get(resource));
    Reason reason = before.symptom().reason();
    boolean reconnected = before.attempts().last().equals(Optional.of(Repair.Kind.RECONNECT));
    AlertState state = before;
    if (reconnected) {
      eval.recordFailedRepair(resource, state);
      state = state.withLastAttempt(Optional.empty());
    }
    if (reconnected
        || state.alert().filter(alert -> alert.symptom().reason() == reason).isEmpty()) {
      String plan =
          pod.isPresent()
              ? eval.unlessObserving("Deleting its plugin's pod.")
              : "Nothing is done, because no pod deletion is set up. Restart its plugin.";
      eval.emit(reason, why + " " + plan);
      state = state.fired();
    }
    return eval.policy.repairs() && pod.isPresent() ? deletePod(state, pod.get(), why) : state;
  }

  private AlertState deletePod(AlertState state, PodSelector pod, String why) {
    eval.requeueAt(state.attempts().nextAt());
    if (!eval.hasReached(state.attempts().nextAt())) {
      return state;
    }
    // One pod often serves several resources, and its replacement needs time for all of them.
    Instant last = eval.podDeletions.getOrDefault(pod, Instant.EPOCH);
    if (eval.hasReached(last.plus(eval.policy.nodeGrace()))) {
      if (!eval.tryRestart(new Action.DeletePod(pod, why), why, "the pod is left alone")) {
        return state;
      }
      eval.podDeletions.put(pod, eval.now);
    }
    eval.recordFailedRepair(resource, state);
    int attempts = state.attempts().count() + 1;
    Duration backoff = Durations.backOff(eval.policy.nodeGrace(), attempts, MAX_BACKOFF);
    return state.withAttempt(Repair.Kind.DELETE_POD, attempts, eval.now.plus(backoff));
  }
}
