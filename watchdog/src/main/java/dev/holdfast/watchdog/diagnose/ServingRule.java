package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The last rule: a resource is well only while it is seen to be. It reads the observation and none
 * of the other rules' conclusions, which can explain a fault and cannot excuse one.
 */
final class ServingRule {
  /**
   * @param unprovenFor grows while the resource is not proven and shrinks while it is, so that a
   *     short return does not start the grace anew
   * @param lookedAt the time of the last look
   * @param cure how the last warning ended, until the devices are back and that has been said
   */
  record Proof(AlertState episode, Duration unprovenFor, Instant lookedAt, Optional<String> cure) {
    static final Proof NEW =
        new Proof(AlertState.QUIET, Duration.ZERO, Instant.EPOCH, Optional.empty());
  }

  private static final Duration RECHECK = Duration.ofSeconds(1);

  private final Evaluation round;
  private final String resource;
  private final Counts counts;

  ServingRule(Evaluation round, String resource, Counts counts) {
    this.round = round;
    this.resource = resource;
    this.counts = counts;
  }

  /** {@code explained} is what the other rules make of it, with the alerts that they have open. */
  Proof judge(Proof before, ResourceDiagnosis explained, boolean hadDevices) {
    Optional<String> cure = Optional.ofNullable(round.cures.get(resource)).or(before::cure);
    if (round.isPaused() || (!hadDevices && round.isStartingUp())) {
      return new Proof(AlertState.QUIET, Duration.ZERO, round.now, cure);
    }
    Duration grace = round.policy.nodeGrace();
    Duration passed = Duration.between(before.lookedAt(), round.now);
    Duration unprovenFor =
        before.episode().symptom() == Symptom.HEALTHY
            ? Durations.max(Duration.ZERO, before.unprovenFor().minus(passed))
            : Durations.min(grace, before.unprovenFor().plus(passed));
    boolean proven = isProven(hadDevices);
    AlertState episode =
        before.episode().seeing(proven ? Symptom.HEALTHY : explanation(explained), "", round.now);
    if (!explained.alerts().isEmpty()) {
      return new Proof(episode.closed(), unprovenFor, round.now, cure);
    }
    if (!proven) {
      return new Proof(
          warn(episode.looksWell(false, round.now), unprovenFor, explained),
          unprovenFor,
          round.now,
          cure);
    }
    episode = round.closeIfWell(resource, episode, true, Evaluation.HOLD);
    cure = Optional.ofNullable(round.cures.get(resource)).or(before::cure);
    if (cure.isEmpty() || episode.alert().isPresent()) {
      return new Proof(episode, unprovenFor, round.now, cure);
    }
    if (listed().orElse(0) > 0) {
      round.tell(
          Reason.RESOURCE_RESTORED, resource + " is back " + cure.get() + " (" + counts + ").");
    }
    return Proof.NEW;
  }

  private boolean isProven(boolean hadDevices) {
    int expected = counts.expected().orElse(counts.sent().orElse(hadDevices ? 1 : 0));
    if (expected == 0) {
      return true;
    }
    int listed = listed().orElse(0);
    if (isKubeletAway()) {
      return false;
    }
    if (round.seen.plugin() instanceof PluginView.Foreign) {
      return listed >= expected;
    }
    Optional<Role> role = round.seen.status().map(PluginStatus::getRole);
    Optional<ResourceStatus> sent = round.seen.sent(resource);
    if (role.isPresent()
        && role.get() != Role.ROLE_OWNER
        && (role.get() != Role.ROLE_SUCCESSOR || sent.isEmpty())) {
      // The other pod has the stream and its own watchdog, and may have another config.
      return listed > 0 && sent.map(ResourceStatus::getAllocateObstacle).orElse("").isEmpty();
    }
    return listed >= expected
        && sent.filter(status ->
                status.getStreaming()
                    && status.getAllocateObstacle().isEmpty()
                    && listed == status.getHealthy()
                    && (counts.kubelet().isEmpty()
                        || round.seen.kubelet().tally(resource).digest()
                            == status.getHealthyDigest()))
            .isPresent();
  }

  /** The Node keeps its last counts meanwhile, so they prove nothing. */
  private boolean isKubeletAway() {
    KubeletView kubelet = round.seen.kubelet();
    return kubelet.stalled()
        || (kubelet.listed().isEmpty()
            && kubelet.state() != SocketState.LISTENING
            && round.seen.sent(resource).filter(ResourceStatus::getStreaming).isEmpty());
  }

  private OptionalInt listed() {
    return counts.kubelet().isPresent() ? counts.kubelet() : counts.node();
  }

  private Symptom explanation(ResourceDiagnosis explained) {
    if (explained.symptom().isFault() || explained.symptom() == Symptom.KUBELET_DOWN) {
      return explained.symptom();
    }
    if (isKubeletAway()) {
      return Symptom.KUBELET_DOWN;
    }
    return listed().isEmpty() ? Symptom.UNVERIFIED : Symptom.UNPROVEN;
  }

  private AlertState warn(AlertState episode, Duration unprovenFor, ResourceDiagnosis explained) {
    Duration grace = round.policy.nodeGrace();
    boolean due =
        episode.alert().isEmpty()
            ? round.isDue(round.now.plus(Durations.min(grace.minus(unprovenFor), RECHECK)))
            : !episode.hasAnnounced(episode.symptom()) && round.hasLasted(episode, grace);
    if (!due) {
      return episode;
    }
    round.tell(
        episode.symptom().reason(),
        resource
            + " has not been seen to work for "
            + Durations.format(grace)
            + ": "
            + new ResourceDiagnosis(
                    resource, counts, episode.symptom(), explained.detail(), List.of())
                .diagnosis()
            + " ("
            + counts
            + ").");
    return episode.announced(episode.symptom(), episode.since());
  }
}
