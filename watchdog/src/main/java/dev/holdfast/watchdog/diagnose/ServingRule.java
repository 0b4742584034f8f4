package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.KubeletView;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Alerts when a resource is not seen to serve and no other rule has alerted, and reports when it is
 * restored. It decides from the observation alone, so that a gap in the other rules cannot hide an
 * outage. Their diagnosis only supplies the explanation.
 *
 * @param soFar the other rules' diagnosis
 */
record ServingRule(Evaluation eval, ResourceDiagnosis soFar) {
  /**
   * @param downtime grows while the resource does not serve and shrinks while it does, so that a
   *     flapping resource still alerts
   * @param resolved the alert that ended last, until ResourceRestored has been sent for it
   */
  record Memory(
      AlertState state, Duration downtime, Instant updatedAt, Optional<AlertState.Alert> resolved) {
    static final Memory INITIAL =
        new Memory(AlertState.INITIAL, Duration.ZERO, Instant.EPOCH, Optional.empty());
  }

  private static final Duration RECHECK = Duration.ofSeconds(1);

  Memory evaluate(Memory before, boolean hadDevices) {
    if (eval.isPaused() || (!hadDevices && eval.isStartingUp(soFar.name()))) {
      if (!eval.isPaused()) {
        // The other rules wait for the end of the start-up grace too, and rely on this requeue.
        eval.requeueAt(eval.startupEnds(soFar.name()));
      }
      return new Memory(AlertState.INITIAL, Duration.ZERO, eval.now, resolved(before));
    }
    Duration passed = Duration.between(before.updatedAt(), eval.now);
    Duration downtime =
        before.state().symptom() == Symptom.HEALTHY
            ? Durations.max(Duration.ZERO, before.downtime().minus(passed))
            : Durations.min(eval.grace(soFar.name()), before.downtime().plus(passed));
    boolean serving = isServing(hadDevices);
    AlertState state = before.state().withSymptom(serving ? Symptom.HEALTHY : symptom(), eval.now);
    if (!soFar.alerts().isEmpty()) {
      state = state.resolved();
    } else if (!serving) {
      state = fireIfDue(state.notClear(), downtime);
    } else {
      state = eval.resolveAfter(Evaluation.SETTLE, soFar.name(), state);
      if (state.alert().isEmpty() && resolved(before).isPresent()) {
        reportRestored(resolved(before).get());
        return Memory.INITIAL;
      }
    }
    return new Memory(state, downtime, eval.now, resolved(before));
  }

  private boolean isServing(boolean hadDevices) {
    Counts counts = soFar.counts();
    int expected = counts.expected().orElse(counts.sent().orElse(hadDevices ? 1 : 0));
    int listed = counts.listed().orElse(0);
    if (expected == 0 || isKubeletDown()) {
      return expected == 0;
    }
    if (eval.isThirdParty(soFar.name())) {
      return listed >= expected;
    }
    Optional<ResourceStatus> sent = eval.observed.sent(soFar.name());
    boolean canAllocate = sent.map(ResourceStatus::getAllocateObstacle).orElse("").isEmpty();
    if (eval.observed.status().isPresent()
        && !eval.observed.hasRole(Role.ROLE_OWNER)
        && (!eval.observed.hasRole(Role.ROLE_SUCCESSOR) || sent.isEmpty())) {
      // The other pod has the stream and its own watchdog, and may have another config.
      return listed > 0 && canAllocate;
    }
    return listed >= expected
        && canAllocate
        && sent.filter(status -> status.getStreaming() && !eval.observed.differsFrom(status))
            .isPresent();
  }

  /** While the kubelet is down, the Node keeps its last counts, so they prove nothing. */
  private boolean isKubeletDown() {
    KubeletView kubelet = eval.observed.kubelet();
    return kubelet.stalled()
        || (kubelet.listed().isEmpty()
            && kubelet.state() != SocketState.LISTENING
            && eval.observed.sent(soFar.name()).filter(ResourceStatus::getStreaming).isEmpty());
  }

  /** The best explanation for a resource that does not serve. */
  private Symptom symptom() {
    if (soFar.symptom().isFault() || soFar.symptom() == Symptom.KUBELET_DOWN) {
      return soFar.symptom();
    }
    if (isKubeletDown()) {
      return Symptom.KUBELET_DOWN;
    }
    return soFar.counts().listed().isEmpty() ? Symptom.UNVERIFIED : Symptom.UNPROVEN;
  }

  private AlertState fireIfDue(AlertState state, Duration downtime) {
    if (state.isFiring(state.symptom())) {
      return state;
    }
    Duration grace = eval.grace(soFar.name());
    // An alert that is firing changes its symptom only once the new one has lasted.
    Instant checkAt =
        state.alert().isPresent()
            ? state.since().plus(grace)
            : eval.now.plus(Durations.min(grace.minus(downtime), RECHECK));
    if (!eval.hasReached(checkAt)) {
      eval.requeueAt(checkAt);
      return state;
    }
    String why = state.symptom().describe(soFar.detail());
    eval.emit(
        state.symptom().reason(),
        "%s has not been seen to work for %s: %s (%s)."
            .formatted(soFar.name(), Durations.format(grace), why, soFar.counts()));
    return state.fired();
  }

  private Optional<AlertState.Alert> resolved(Memory before) {
    return Optional.ofNullable(eval.resolved.get(soFar.name())).or(before::resolved);
  }

  private void reportRestored(AlertState.Alert alert) {
    String how =
        switch (alert.attempts().last().orElse(null)) {
          case REREGISTER -> "after the plugin registered it again";
          case EXIT, KILL -> "after the plugin was restarted";
          case RECONNECT -> "after the watchdog registered its socket again";
          case DELETE_POD -> "after its plugin's pod was deleted";
          case null -> "without the watchdog's help";
        };
    if (soFar.counts().listed().orElse(0) > 0) {
      eval.emit(
          Reason.RESOURCE_RESTORED,
          soFar.name() + " is back " + how + " (" + soFar.counts() + ").");
    }
  }
}
