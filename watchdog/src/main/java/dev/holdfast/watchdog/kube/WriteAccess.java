package dev.holdfast.watchdog.kube;

import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Safeguard;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Finds out with dry runs whether the watchdog's writes would be accepted, before the day on which
 * one is needed. An open watch says nothing of that, since it outlives its token and its RBAC.
 */
public final class WriteAccess implements AutoCloseable {
  private static final Duration INTERVAL = Duration.ofMinutes(5);
  private static final Duration WHILE_PAUSED = Duration.ofSeconds(5);
  private static final Duration RECENT = Duration.ofSeconds(10);
  private static final Duration CHECK_TIMEOUT = Duration.ofSeconds(3);

  private final KubeApi api;
  private final NodeWatch node;
  private final InstantSource clock;
  private final Runnable changed;
  private final Map<Safeguard, KubeApi.Write> samples = new EnumMap<>(Safeguard.class);

  /** A real write that was refused is tried in place of the sample, until it would pass. */
  private final Map<Safeguard, KubeApi.Write> refused = new ConcurrentHashMap<>();

  private final Map<Safeguard, Safeguard.Health> health = new ConcurrentHashMap<>();
  private final Wakeup wakeup = new Wakeup();
  private final Backoff backoff = new Backoff();
  private final Thread thread =
      Thread.ofPlatform().name("write-access").daemon().unstarted(this::run);
  private volatile Instant checkedAt;

  /** {@code writesNode} is whether the condition or the allocatable is to be written. */
  public WriteAccess(
      KubeApi api,
      String nodeName,
      NodeWatch node,
      EventSender events,
      boolean writesNode,
      boolean tellsPods,
      InstantSource clock,
      Runnable changed) {
    this.api = api;
    this.node = node;
    this.clock = clock;
    this.changed = changed;
    checkedAt = clock.instant();
    samples.put(Safeguard.EVENTS, events.sample());
    if (tellsPods) {
      samples.put(Safeguard.POD_EVENTS, events.podSample());
    }
    if (writesNode) {
      samples.put(
          Safeguard.NODE_WRITES,
          new KubeApi.Write("PATCH", "/api/v1/nodes/" + nodeName + "/status", Map.of()));
    }
    samples.keySet().forEach(safeguard -> health.put(safeguard, new Safeguard.Untested()));
  }

  public void start() {
    api.onFailedWrite(this::onFailedWrite);
    thread.start();
  }

  public Map<Safeguard, Safeguard.Health> health() {
    return Map.copyOf(health);
  }

  /** Returns when the health is new, or that has taken too long. */
  public void checkNow() {
    wakeup.signalAndWait(CHECK_TIMEOUT);
  }

  /**
   * Checks for a caller on the HTTP port, who must not be able to load the API server. Returns
   * whether that has found a new refusal.
   */
  public boolean checkUnlessRecent() {
    if (!allWork() || !Durations.elapsed(checkedAt, RECENT, clock.instant())) {
      return false;
    }
    checkedAt = clock.instant();
    checkNow();
    return !allWork();
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void onFailedWrite(KubeApi.Write write, ApiFailure failure) {
    samples.forEach((safeguard, sample) -> {
      // The API server may find one event invalid and accept the next, so for events only a denial
      // counts as a refusal.
      boolean counts = safeguard == Safeguard.NODE_WRITES ? isRefusal(failure) : failure.isDenial();
      if (counts
          && write.path().startsWith(sample.path())
          && refused.put(safeguard, write) == null) {
        wakeup.signal();
      }
    });
  }

  private void run() {
    try {
      node.awaitFirstAnswer();
      while (true) {
        wakeup.await(wakeup.iterate(() -> isPaused() ? WHILE_PAUSED : check()));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean isPaused() {
    return node.view().filter(NodeView::paused).isPresent();
  }

  /** Returns the time until the next check. */
  private Duration check() {
    Duration retryAfter = Duration.ZERO;
    for (Map.Entry<Safeguard, KubeApi.Write> sample : samples.entrySet()) {
      Safeguard safeguard = sample.getKey();
      try {
        api.dryRun(refused.getOrDefault(safeguard, sample.getValue()));
        set(safeguard, new Safeguard.Works());
      } catch (ApiFailure e) {
        retryAfter = Durations.max(retryAfter, e.retryAfter());
        if (!e.isTransient()) {
          set(
              safeguard,
              isRefusal(e)
                  ? new Safeguard.Fails(e.withFix(grantFor(safeguard)))
                  : new Safeguard.Works());
        }
      }
    }
    if (allWork()) {
      backoff.reset();
      // Nodes that have started together must not keep asking together.
      return INTERVAL.minusMillis(ThreadLocalRandom.current().nextLong(INTERVAL.toMillis() / 5));
    }
    return retryAfter.plus(backoff.step());
  }

  private boolean allWork() {
    return health.values().stream().allMatch(Safeguard.Works.class::isInstance);
  }

  private void set(Safeguard safeguard, Safeguard.Health next) {
    if (next instanceof Safeguard.Works) {
      refused.remove(safeguard);
    }
    if (!next.equals(health.put(safeguard, next))) {
      changed.run();
    }
  }

  /** A 404 or a 409 is no refusal, because the API server checks RBAC before it finds either. */
  private static boolean isRefusal(ApiFailure failure) {
    return !failure.isTransient() && failure.code() != 404 && failure.code() != 409;
  }

  private static String grantFor(Safeguard safeguard) {
    if (safeguard == Safeguard.POD_EVENTS) {
      return "Grant its service account create on events.events.k8s.io in all namespaces, as the"
          + " chart does, or turn watchdog.podEvents off";
    }
    return safeguard == Safeguard.EVENTS
        ? "Grant its service account create and patch on events in the namespace default, as the"
            + " chart does"
        : "Grant its service account patch on nodes/status, as the chart and"
            + " deploy/optional/node-condition.yaml do, or turn watchdog.syncAllocatable and"
            + " nodeCondition.enabled off";
  }
}
