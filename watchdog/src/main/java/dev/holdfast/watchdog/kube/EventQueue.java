package dev.holdfast.watchdog.kube;

import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** Events that wait to be sent: merged when equal, bounded in number and rate-limited. */
final class EventQueue {
  static final int CAPACITY = 200;
  static final int BURST = 40;
  static final Duration REFILL = Duration.ofSeconds(10);

  /** The same event is updated no more often than this. */
  static final Duration SPACING = Duration.ofSeconds(5);

  // Routine events cannot use up the last tokens, so an alert always finds one.
  private static final int RESERVE = 15;
  // The API server drops an event after an hour.
  private static final Duration SERIES_LIFE = Duration.ofMinutes(50);

  /** {@code name} is the event's on the server; {@code count} includes what was sent before. */
  record Batch(
      NodeEvent notice, String name, boolean exists, int count, Instant first, Instant last) {}

  private record Sent(Batch batch, Instant at) {}

  private final String nodeName;
  private final Map<NodeEvent, Batch> waiting = new LinkedHashMap<>();
  private final Map<NodeEvent, Sent> sent = new LinkedHashMap<>();
  private Instant fullAt = Instant.EPOCH;

  EventQueue(String nodeName) {
    this.nodeName = nodeName;
  }

  synchronized void add(NodeEvent notice, Instant now) {
    sent.values().removeIf(old -> Durations.elapsed(old.at(), SERIES_LIFE, now));
    Batch before =
        waiting.containsKey(notice)
            ? waiting.get(notice)
            : Optional.ofNullable(sent.get(notice)).map(Sent::batch).orElse(null);
    waiting.put(
        notice,
        before == null
            ? new Batch(notice, newName(), false, 1, now, now)
            : new Batch(
                notice, before.name(), before.exists(), before.count() + 1, before.first(), now));
    if (waiting.size() > CAPACITY) {
      waiting.remove(
          waiting.keySet().stream()
              .filter(old -> isRoutine(old))
              .findFirst()
              .orElseGet(() -> waiting.keySet().iterator().next()));
    }
  }

  /** The oldest event that may go now. It stays queued until {@link #sent} is called. */
  synchronized Optional<Batch> next(Instant now) {
    long tokens =
        BURST
            - Math.ceilDiv(
                Math.max(0, Duration.between(now, fullAt).toMillis()), REFILL.toMillis());
    return waiting.values().stream()
        .filter(batch -> tokens > (isRoutine(batch.notice()) ? RESERVE : 0))
        .filter(batch ->
            !sent.containsKey(batch.notice())
                || Durations.elapsed(sent.get(batch.notice()).at(), SPACING, now))
        .findFirst();
  }

  synchronized void sent(Batch batch, Instant now) {
    fullAt = (fullAt.isAfter(now) ? fullAt : now).plus(REFILL);
    sent.remove(batch.notice());
    sent.put(batch.notice(), new Sent(existing(batch), now));
    if (sent.size() > CAPACITY) {
      sent.remove(sent.keySet().iterator().next());
    }
    // It may have recurred while it was on its way.
    waiting.computeIfPresent(
        batch.notice(), (_, latest) -> latest.count() == batch.count() ? null : existing(latest));
  }

  synchronized int size() {
    return waiting.size();
  }

  private static Batch existing(Batch batch) {
    return new Batch(
        batch.notice(), batch.name(), true, batch.count(), batch.first(), batch.last());
  }

  private static boolean isRoutine(NodeEvent notice) {
    return notice.reason() == Reason.REREGISTERED;
  }

  private String newName() {
    return nodeName.substring(0, Math.min(nodeName.length(), 200)).replaceAll("[.-]+$", "")
        + ".holdfast-"
        + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
  }
}
