package dev.holdfast.watchdog.status;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.alarm.Repair;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Hands the loop's latest status and the repairs so far to the threads that report them. */
public final class StatusStore {
  private static final int RECENT_REPAIRS = 10;
  private static final Duration LIVENESS_GRACE = Duration.ofMinutes(1);
  private static final List<Double> RECOVERY_BUCKETS =
      List.of(0.05, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0, Double.POSITIVE_INFINITY);

  /**
   * {@code recoveries} counts, for each bucket, the repairs that took at most that many seconds.
   */
  record Totals(
      Map<Repair.Labels, Long> repairs,
      TreeMap<Double, Long> recoveries,
      double recoverySeconds,
      List<Repair> recent) {}

  private final InstantSource clock;
  private final LivenessProbes probes;
  private final Map<Repair.Labels, Long> repairs = new LinkedHashMap<>();
  private final Map<Double, Long> recoveries = new TreeMap<>();
  private final Deque<Repair> recent = new ArrayDeque<>();
  private double recoverySeconds;
  private CompletableFuture<NodeStatus> next = new CompletableFuture<>();
  private Optional<NodeStatus> latest = Optional.empty();
  private Instant nextDue;
  private boolean ready;

  public StatusStore(InstantSource clock) {
    this.clock = clock;
    this.probes = new LivenessProbes(clock);
    this.nextDue = clock.instant();
    // Prometheus's increase() misses the first sample of a series, so each starts at 0.
    Repair.possibleLabels().forEach(labels -> repairs.put(labels, 0L));
    RECOVERY_BUCKETS.forEach(bound -> recoveries.put(bound, 0L));
  }

  /** {@code nextWithin} is how soon the loop will publish again. */
  public synchronized void publish(NodeStatus status, Duration nextWithin) {
    latest = Optional.of(status);
    postpone(nextWithin);
    ready |=
        status.observed().isWatchdogOnly()
            || status.observed().status().filter(PluginStatus::getReady).isPresent();
    status.diagnosis().repairs().forEach(this::count);
    next.complete(status);
    next = new CompletableFuture<>();
  }

  /** The latest status still holds, and the loop will check that again within this time. */
  public synchronized void postpone(Duration nextWithin) {
    nextDue = clock.instant().plus(nextWithin);
  }

  public LivenessProbes probes() {
    return probes;
  }

  synchronized Optional<NodeStatus> latest() {
    return latest;
  }

  synchronized CompletableFuture<NodeStatus> next() {
    return next;
  }

  /**
   * Stays true once it is, because the DaemonSet controller deletes an old pod that is not Ready
   * even if the new one cannot serve.
   */
  synchronized boolean isReady() {
    return ready;
  }

  /** Whether the loop runs. Each call that it makes has a deadline, so no outage can fail this. */
  synchronized boolean isAlive() {
    return !Durations.elapsed(nextDue, LIVENESS_GRACE, clock.instant());
  }

  synchronized Totals totals() {
    return new Totals(
        new LinkedHashMap<>(repairs),
        new TreeMap<>(recoveries),
        recoverySeconds,
        List.copyOf(recent));
  }

  private void count(Repair repair) {
    Repair.Labels labels = new Repair.Labels(repair.cause(), repair.action(), repair.outcome());
    repairs.merge(labels, 1L, Long::sum);
    recent.addLast(repair);
    if (recent.size() > RECENT_REPAIRS) {
      recent.removeFirst();
    }
    if (repair.took().isPresent()) {
      double seconds = repair.took().get().toNanos() / 1e9;
      recoverySeconds += seconds;
      recoveries.replaceAll((bound, count) -> seconds <= bound ? count + 1 : count);
    }
  }
}
