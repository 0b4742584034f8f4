package dev.holdfast.watchdog.act;

import dev.holdfast.common.node.Installation;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a rollout from replacing a pod that serves with one that does not.
 *
 * <p>A readiness probe cannot do this. A restarting kubelet reports every probed pod as not Ready
 * for a moment, and the DaemonSet controller then deletes the old pod, however broken the new one
 * is. So a postStart hook keeps the new pod from turning Ready until this gate is open. A kubelet
 * that restarts does not run the hook again, and a manifest may lack it. So once the hook no longer
 * holds the pod back, the watchdog exits before minReadySeconds are up.
 */
public final class RolloutGate {
  /**
   * How long the pod may be Ready before it serves. It must stay well below the manifest's
   * minReadySeconds.
   */
  public static final Duration TIMEOUT = Duration.ofSeconds(10);

  // The wait needs a limit, because the kubelet neither restarts the plugin nor deletes the pod
  // while the hook runs.
  private static final Duration MAX_WAIT = Duration.ofSeconds(30);

  // The plugin takes over only once its watchdog is there, which on a slow node is late.
  private static final Duration MIN_WAIT = Duration.ofSeconds(5);

  private static final Duration NEXT_LOOK = Duration.ofSeconds(1);

  // The gate kills a plugin that hangs, because this watchdog exits before the plugin's grace is
  // over. The old pod does not register again for as long as that plugin has the successor's lock.
  private static final Action.Kill KILL =
      new Action.Kill("The new pod's plugin hangs, and holds up the handover.");

  /** Whether this pod may turn Ready. */
  public sealed interface Decision {
    default List<Finding> findings() {
      return List.of();
    }
  }

  /** This pod serves, or there is no old pod to lose. */
  public record Open() implements Decision {}

  /** The gate must be evaluated again within this time. */
  public record Waiting(Duration atMost) implements Decision {}

  /**
   * The time is up, and this pod would replace one that serves. The watchdog must exit, after
   * {@code kill} if there is one.
   */
  public record Refused(String why, Optional<Action.Kill> kill) implements Decision {
    @Override
    public List<Finding> findings() {
      return Stream.<Finding>concat(
              kill.map(Finding.Precaution::new).stream(),
              Stream.of(new Finding.Notice(Symptom.TAKEOVER_REFUSED, why)))
          .toList();
    }
  }

  private final Optional<Installation> installation;
  private final BooleanSupplier anotherPodListens;
  private final BooleanSupplier lockHeld;
  private final Supplier<Optional<Instant>> lastHeldByHook;
  private final Instant started;
  private @Nullable Instant earliestDeadline;
  private Instant podListDueBy = Instant.MIN;

  /**
   * {@code anotherPodListens} and {@code lockHeld} are asked only if neither the plugin nor the
   * kubelet can tell.
   */
  public RolloutGate(
      Optional<Installation> installation,
      BooleanSupplier anotherPodListens,
      BooleanSupplier lockHeld,
      Supplier<Optional<Instant>> lastHeldByHook,
      Instant started) {
    this.lastHeldByHook = lastHeldByHook;
    this.lockHeld = lockHeld;
    this.installation = installation;
    this.anotherPodListens = anotherPodListens;
    this.started = started;
  }

  /**
   * The first call starts the wait. Do not call it again after {@link Open}: an old pod must never
   * exit because of a new one.
   */
  public Decision evaluate(
      Observation observed, Map<String, Expected> expected, boolean pluginHangs) {
    if (earliestDeadline == null) {
      earliestDeadline =
          Collections.max(List.of(started.plus(TIMEOUT), observed.now().plus(MIN_WAIT)));
    }
    Instant deadline = pluginHangs ? earliestDeadline : extendedByHook(earliestDeadline);
    Optional<String> obstacle = obstacle(observed, expected);
    Optional<Boolean> anotherPod = anotherPod(observed);
    Decision withoutOldPod = awaitsPodList(observed) ? new Waiting(NEXT_LOOK) : new Open();
    if (obstacle.isEmpty()) {
      return new Open();
    }
    if (!anotherPod.orElse(true)) {
      return withoutOldPod;
    }
    if (observed.now().isBefore(deadline)) {
      return new Waiting(Duration.between(observed.now(), deadline));
    }
    // If the node has never served a device, there is no old pod to protect. A lock is then held by
    // this pod's own plugin, which is slow to answer.
    boolean hasServed =
        expected.values().stream().anyMatch(each -> !each.thirdParty() && each.count() > 0);
    if (anotherPod.isEmpty()
        && !anotherPodListens.getAsBoolean()
        && !(hasServed && lockHeld.getAsBoolean())) {
      return withoutOldPod;
    }
    return new Refused(
        "The new pod has not taken over in time: "
            + obstacle.get()
            + ". Its watchdog exits and tries again, and the rollout keeps the old pod.",
        Optional.of(KILL).filter(_ -> pluginHangs));
  }

  /**
   * Only the kubelet's list of pods shows an old pod whose plugin is down. A kubelet that starts
   * opens its sockets one after the other, so the wait goes on for a moment after it is back.
   */
  private boolean awaitsPodList(Observation observed) {
    KubeletView kubelet = observed.kubelet();
    if (kubelet.stalled()
        || kubelet.state() == SocketState.DEAD
        || kubelet.holders().awaitsList()) {
      podListDueBy = observed.now().plus(MIN_WAIT);
    }
    return kubelet.pods().isEmpty() && observed.now().isBefore(podListDueBy);
  }

  /** A start on a busy node can take longer, which is safe while the pod cannot turn Ready. */
  private Instant extendedByHook(Instant deadline) {
    return lastHeldByHook
        .get()
        .map(held -> Collections.min(List.of(held.plus(TIMEOUT), started.plus(MAX_WAIT))))
        .filter(deadline::isBefore)
        .orElse(deadline);
  }

  /** Why this pod cannot replace another yet. */
  private static Optional<String> obstacle(Observation observed, Map<String, Expected> expected) {
    if (observed.isWatchdogOnly()) {
      return Optional.empty();
    }
    if (observed.status().isEmpty()) {
      return Optional.of("its plugin does not answer; see kubectl logs -c plugin");
    }
    PluginStatus plugin = observed.status().get();
    if (!plugin.getTakeoverObstacle().isEmpty()) {
      return Optional.of(plugin.getTakeoverObstacle());
    }
    if (!plugin.getReady()) {
      return Optional.of("its plugin has not registered its resources; see kubectl logs -c plugin");
    }
    for (Map.Entry<String, Expected> resource : expected.entrySet()) {
      String name = resource.getKey();
      if (!resource.getValue().thirdParty()
          && resource.getValue().count() > 0
          && observed.sent(name).isEmpty()
          && observed.listedCount(name).orElse(1) > 0) {
        return Optional.of(
            "it has no config for "
                + name
                + ", which the old pod serves; see kubectl logs -c plugin");
      }
    }
    return Optional.empty();
  }

  /**
   * Whether this installation has another pod on the node; empty if that cannot be told. The
   * kubelet's list is preferred to the lock, because it also shows a pod that uses other
   * directories.
   */
  private Optional<Boolean> anotherPod(Observation observed) {
    Optional<Boolean> byLock = observed.status().map(plugin -> plugin.getRole() != Role.ROLE_OWNER);
    long pods =
        installation
            .flatMap(own -> observed.kubelet().pods().map(list -> own.countPods(list.pods())))
            .orElse(0L);
    return pods == 0 ? byLock : Optional.of(pods > 1);
  }
}
