package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * Checks that the kubelet has not lost a third-party plugin, and if allowed deletes that plugin's
 * pod. Such a plugin reports no status, so only the kubelet and the Node can be asked.
 */
record ThirdPartyRule(Evaluation eval, String resource, Counts counts) {
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(10);

  ResourceHistory evaluate(ResourceHistory before) {
    ResourceHistory history = counts.listed().orElse(0) > 0 ? before.withDevices() : before;
    return history.withRegistration(alertAndRepair(history.registration(), history.hadDevices()));
  }

  private AlertState alertAndRepair(AlertState before, boolean hadDevices) {
    Symptom symptom = symptom(before, hadDevices);
    AlertState state =
        symptom == Symptom.DISCONNECTED
            ? before.withSymptom(symptom, sockets(), eval.now)
            : before.withSymptom(symptom, eval.now);
    if (symptom == Symptom.HEALTHY && hasDevicesOrNeedsNone()) {
      return eval.resolveAfter(Evaluation.SETTLE, resource, state);
    }
    state = state.notClear();
    if (!symptom.isFault()) {
      return state;
    }
    // Confirms the checkpoint's evidence before the kubelet overwrites it.
    eval.requeueWhenLasted(state, Evaluation.SETTLE);
    if (!eval.hasLasted(state, eval.policy.nodeGrace())) {
      return eval.requeueWhenLasted(state, eval.policy.nodeGrace());
    }
    String why = resource + ": " + symptom.description() + " (" + counts + ").";
    if (state.alert().isEmpty()) {
      String plan =
          eval.policy.canDeletePod()
              ? eval.unlessObserving("Deleting its plugin's pod.")
              : "Nothing is done, because no remedy is set up. Restart its plugin.";
      eval.emit(Reason.RESOURCE_LOST, why + " " + plan);
      state = state.fired();
    }
    return eval.policy.repairs() && eval.policy.canDeletePod() ? deletePod(state, why) : state;
  }

  private AlertState deletePod(AlertState state, String why) {
    eval.requeueAt(state.attempts().nextAt());
    if (!eval.hasReached(state.attempts().nextAt())
        || !eval.tryRestart(new Action.DeletePod(why), why, "the pod is left alone")) {
      return state;
    }
    eval.recordFailedRepair(resource, state);
    int attempts = state.attempts().count() + 1;
    Duration backoff = Durations.backOff(eval.policy.nodeGrace(), attempts, MAX_BACKOFF);
    return state.withAttempt(Repair.Kind.DELETE_POD, attempts, eval.now.plus(backoff));
  }

  private Symptom symptom(AlertState before, boolean hadDevices) {
    KubeletView kubelet = eval.observed.kubelet();
    if (eval.isPaused()) {
      return Symptom.PAUSED;
    }
    if (kubelet.isDown()) {
      return Symptom.KUBELET_DOWN;
    }
    if (counts.listed().isEmpty()) {
      return Symptom.UNVERIFIED;
    }
    if (hasDevicesOrNeedsNone()) {
      return Symptom.HEALTHY;
    }
    if (!hadDevices && eval.isStartingUp()) {
      return Symptom.STARTING;
    }
    // Healthy devices in the checkpoint, and none in the kubelet's memory, mean a lost plugin. Any
    // plugin's next list or allocation rewrites the checkpoint, so lasting evidence is kept.
    boolean confirmed =
        before.symptom() == Symptom.DISCONNECTED
            && before.occurrence().equals(sockets())
            && eval.hasLasted(before, Evaluation.SETTLE);
    if (confirmed || kubelet.checkpointed().orElse(Set.of()).contains(resource)) {
      return Symptom.DISCONNECTED;
    }
    // With capacity left, the plugin has called every device unhealthy. DeviceCountRule says so.
    Optional<NodeView> node = eval.observed.readyNode();
    return node.isPresent() && node.get().capacity().getOrDefault(resource, 0) == 0
        ? Symptom.UNREGISTERED
        : Symptom.HEALTHY;
  }

  private boolean hasDevicesOrNeedsNone() {
    return counts.listed().orElse(0) > 0 || counts.expected().orElse(0) == 0;
  }

  /** A plugin that starts again makes a new socket, and gets a new grace period with it. */
  private AlertState.Occurrence sockets() {
    return new AlertState.Occurrence.OfSockets(
        eval.observed.kubelet().otherSockets().stream()
            .map(KubeletView.OtherSocket::identity)
            .toList());
  }
}
