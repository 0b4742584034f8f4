package dev.holdfast.watchdog.act;

import dev.holdfast.common.settings.Release;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a rollout from replacing a pod that serves with one that does not.
 *
 * <p>A readiness probe cannot do this. A restarting kubelet reports every probed pod as not Ready
 * for a moment, and the DaemonSet controller then deletes the old pod, however broken the new one
 * is. So a postStart hook keeps the new pod from turning Ready until this gate is open. A kubelet
 * that restarts does not run the hook again, so the watchdog also exits before minReadySeconds are
 * up.
 */
public final class RolloutGate {
  /** Must stay well below the manifest's minReadySeconds. */
  public static final Duration TIMEOUT = Duration.ofSeconds(10);

  // The plugin takes over only once its watchdog is there, which on a slow node is late.
  private static final Duration AFTER_FIRST_LOOK = Duration.ofSeconds(5);

  /** What becomes of this pod. */
  public sealed interface Decision {}

  /** It serves, or there is no other pod to lose. */
  public record Open() implements Decision {}

  /** It must be judged again within this time. */
  public record Waiting(Duration atMost) implements Decision {}

  /** It has had its time, and would cost the node a pod that serves. */
  public record Refused(String why) implements Decision {}

  private final Optional<Release> release;
  private final BooleanSupplier anotherPodListens;
  private final BooleanSupplier lockHeld;
  private final Instant started;
  private @Nullable Instant closesAt;

  /** The two suppliers are asked only if neither the plugin nor the kubelet can tell. */
  public RolloutGate(
      Optional<Release> release,
      BooleanSupplier anotherPodListens,
      BooleanSupplier lockHeld,
      Instant started) {
    this.lockHeld = lockHeld;
    this.release = release;
    this.anotherPodListens = anotherPodListens;
    this.started = started;
  }

  /** Not to be asked again once it has been open: an old pod must never exit over a new one. */
  public Decision judge(Observation seen, DiagnosisResult verdict) {
    if (closesAt == null) {
      closesAt = Collections.max(List.of(started.plus(TIMEOUT), seen.now().plus(AFTER_FIRST_LOOK)));
    }
    Optional<String> obstacle = obstacle(seen, verdict);
    Optional<Boolean> anotherPod = anotherPod(seen);
    if (obstacle.isEmpty() || !anotherPod.orElse(true)) {
      return new Open();
    }
    if (seen.now().isBefore(closesAt)) {
      return new Waiting(Duration.between(seen.now(), closesAt));
    }
    // On a node that has never served, the lock can only be this pod's own slow plugin's.
    boolean hasServed =
        verdict.findings().stream().anyMatch(finding -> finding.counts().expected().orElse(0) > 0);
    return anotherPod.orElseGet(
            () -> anotherPodListens.getAsBoolean() || (hasServed && lockHeld.getAsBoolean()))
        ? new Refused(
            "This pod has not taken over within "
                + Durations.format(TIMEOUT)
                + ": "
                + obstacle.get()
                + ". Its watchdog exits and tries again, and the rollout keeps the old pod.")
        : new Open();
  }

  private static Optional<String> obstacle(Observation seen, DiagnosisResult verdict) {
    if (seen.plugin() instanceof PluginView.Foreign) {
      return Optional.empty();
    }
    if (seen.status().isEmpty()) {
      return Optional.of("its plugin does not answer; see kubectl logs -c plugin");
    }
    PluginStatus plugin = seen.status().get();
    if (!plugin.getTakeoverObstacle().isEmpty()) {
      return Optional.of(plugin.getTakeoverObstacle());
    }
    if (!plugin.getReady()) {
      return Optional.of("its plugin has not registered its resources; see kubectl logs -c plugin");
    }
    return verdict.findings().stream()
        .filter(finding ->
            finding.counts().sent().isEmpty()
                && finding.counts().expected().orElse(0) > 0
                && finding.counts().kubelet().orElse(finding.counts().node().orElse(1)) > 0)
        .findFirst()
        .map(finding ->
            "it has no config for "
                + finding.resource()
                + ", which the old pod serves; see kubectl logs -c plugin");
  }

  /**
   * Empty if that cannot be told. The kubelet's list also finds a pod that uses other directories.
   */
  private Optional<Boolean> anotherPod(Observation seen) {
    Optional<Boolean> byLock = seen.status().map(plugin -> plugin.getRole() != Role.ROLE_OWNER);
    long pods =
        release
            .flatMap(own -> seen.kubelet().pods().map(list -> own.countPods(list.pods())))
            .orElse(0L);
    return pods == 0 ? byLock : Optional.of(pods > 1);
  }
}
