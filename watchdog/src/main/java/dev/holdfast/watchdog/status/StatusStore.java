package dev.holdfast.watchdog.status;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.diagnose.Repair;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What the loop last found, and the repairs so far, for the threads that report it. */
public final class StatusStore {
  private static final int RECENT = 10;
  static final List<Double> RECOVERY_BUCKETS = List.of(0.05, 0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0);

  /** One combination of a repair's labels. */
  record RepairKind(String cause, String action, String outcome) {}

  /** {@code recoveries} has a count per bucket, and last the count of all. */
  record Totals(
      Map<RepairKind, Long> repairs,
      List<Long> recoveries,
      double recoverySeconds,
      List<Repair> recent) {}

  private final InstantSource clock;
  private final Map<RepairKind, Long> repairs = new LinkedHashMap<>();
  private final List<Long> recoveries =
      new ArrayList<>(Collections.nCopies(RECOVERY_BUCKETS.size() + 1, 0L));
  private final Deque<Repair> recent = new ArrayDeque<>();
  private double recoverySeconds;
  private CompletableFuture<NodeStatus> next = new CompletableFuture<>();
  private @Nullable NodeStatus latest;
  private Instant dueBy;
  private boolean ready;

  public StatusStore(InstantSource clock) {
    this.clock = clock;
    this.dueBy = clock.instant();
    // increase() misses the first sample of a series, so each starts at 0.
    Repair.possible()
        .forEach(repair ->
            repairs.put(new RepairKind(repair.cause(), repair.action(), repair.outcome()), 0L));
  }

  /** {@code nextWithin} is how soon the loop means to post again. */
  public synchronized void post(NodeStatus situation, Duration nextWithin) {
    latest = situation;
    dueBy = clock.instant().plus(nextWithin);
    ready |=
        situation.seen().plugin() instanceof PluginView.Foreign
            || situation.seen().status().filter(PluginStatus::getReady).isPresent();
    situation.verdict().repairs().forEach(this::count);
    next.complete(situation);
    next = new CompletableFuture<>();
  }

  public synchronized Optional<NodeStatus> latest() {
    return Optional.ofNullable(latest);
  }

  public synchronized CompletableFuture<NodeStatus> next() {
    return next;
  }

  /**
   * Latches: the controller deletes an old pod that is not Ready, even if the new one cannot serve.
   */
  public synchronized boolean isReady() {
    return ready;
  }

  /**
   * Whether the loop turns. Every call that it makes has a deadline, so no outage can fail this.
   */
  public synchronized boolean isAlive() {
    return !Durations.elapsed(dueBy, Duration.ofMinutes(1), clock.instant());
  }

  synchronized Totals totals() {
    return new Totals(
        new LinkedHashMap<>(repairs),
        List.copyOf(recoveries),
        recoverySeconds,
        List.copyOf(recent));
  }

  private void count(Repair repair) {
    repairs.merge(new RepairKind(repair.cause(), repair.action(), repair.outcome()), 1L, Long::sum);
    recent.addLast(repair);
    if (recent.size() > RECENT) {
      recent.removeFirst();
    }
    repair
        .took()
        .ifPresent(took -> {
          double seconds = took.toNanos() / 1e9;
          recoverySeconds += seconds;
          for (int i = 0; i < recoveries.size(); i++) {
            if (i == RECOVERY_BUCKETS.size() || seconds <= RECOVERY_BUCKETS.get(i)) {
              recoveries.set(i, recoveries.get(i) + 1);
            }
          }
        });
  }
}
