package dev.holdfast.watchdog.kube;

import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.observe.PodRef;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/**
 * Holds the events that wait to be sent. Equal events are merged, their number is bounded, and a
 * token bucket limits their rate.
 */
final class EventQueue {
  static final int CAPACITY = 200;

  /** Pods have a capacity of their own, so that a fault on a full node displaces no alert. */
  static final int POD_CAPACITY = 500;

  static final int BURST = 40;
  static final Duration REFILL = Duration.ofSeconds(10);

  /** The same event is updated no more often than this. */
  static final Duration SPACING = Duration.ofSeconds(5);

  // Routine events and those on pods cannot use up the last tokens, so an alert always finds one.
  private static final int RESERVE = 15;
  // The API server drops an event after an hour.
  private static final Duration SERIES_LIFE = Duration.ofMinutes(50);

  /** {@code name} is the event's on the server; {@code count} includes what was sent before. */
  record Batch(
      NodeEvent event, String name, boolean exists, int count, Instant first, Instant last) {
    Batch repeated(Instant now) {
      return new Batch(event, name, exists, count + 1, first, now);
    }

    Batch created() {
      return new Batch(event, name, true, count, first, last);
    }
  }

  private record Sent(Batch batch, Instant at) {}

  private final String namePrefix;
  private final Map<NodeEvent, Batch> waiting = new LinkedHashMap<>();
  private final Map<PodRef, Batch> forPods = new LinkedHashMap<>();
  private final Map<NodeEvent, Sent> sent = new LinkedHashMap<>();
  private Instant bucketFullAt = Instant.EPOCH;

  EventQueue(String nodeName) {
    namePrefix =
        nodeName.substring(0, Math.min(nodeName.length(), 200)).replaceAll("[.-]+$", "")
            + ".holdfast-";
  }

  synchronized void add(NodeEvent event, Instant now) {
    if (event.pod().isPresent()) {
      addForPod(event, now);
      return;
    }
    sent.values().removeIf(old -> Durations.elapsed(old.at(), SERIES_LIFE, now));
    Batch before =
        waiting.getOrDefault(event, sent.containsKey(event) ? sent.get(event).batch() : null);
    put(before == null ? new Batch(event, newName(), false, 1, now, now) : before.repeated(now));
  }

  /** It replaces one that still waits. It is never merged, since the watchdog may not patch it. */
  private void addForPod(NodeEvent event, Instant now) {
    forPods.put(event.pod().orElseThrow(), new Batch(event, newName(), false, 1, now, now));
    if (forPods.size() > POD_CAPACITY) {
      forPods.remove(forPods.keySet().iterator().next());
    }
  }

  /** Queues an event that another watchdog on this node has stored, unless this queue has it. */
  synchronized void adopt(Batch stored) {
    Batch queued = waiting.get(stored.event());
    Sent done = sent.get(stored.event());
    boolean known =
        (queued != null && queued.count() >= stored.count())
            || (done != null
                && done.batch().name().equals(stored.name())
                && done.batch().count() >= stored.count());
    // The name becomes part of a URL, and a disk that was cloned has another node's events.
    if (!known && stored.name().matches(Pattern.quote(namePrefix) + "[0-9a-f]{16}")) {
      put(stored);
    }
  }

  /**
   * Leaves out the routine events, which come for every resource at each kubelet restart, and those
   * on pods, which the next watchdog raises anew.
   */
  synchronized List<Batch> worthStoring() {
    return waiting.values().stream().filter(batch -> !isRoutine(batch.event())).toList();
  }

  private void put(Batch batch) {
    waiting.put(batch.event(), batch);
    if (waiting.size() > CAPACITY) {
      waiting.remove(
          waiting.keySet().stream()
              .filter(EventQueue::isRoutine)
              .findFirst()
              .orElseGet(() -> waiting.keySet().iterator().next()));
    }
  }

  /** The oldest event that may go now. It stays queued until {@link #markSent} is called. */
  synchronized Optional<Batch> next(Instant now) {
    long millisToFull = Math.max(0, Duration.between(now, bucketFullAt).toMillis());
    long tokens = BURST - Math.ceilDiv(millisToFull, REFILL.toMillis());
    return waiting.values().stream()
        .filter(batch -> tokens > (isRoutine(batch.event()) ? RESERVE : 0))
        .filter(batch ->
            !sent.containsKey(batch.event())
                || Durations.elapsed(sent.get(batch.event()).at(), SPACING, now))
        .findFirst()
        .or(() -> forPods.values().stream().findFirst().filter(_ -> tokens > RESERVE));
  }

  synchronized void markSent(Batch batch, Instant now) {
    bucketFullAt = (bucketFullAt.isAfter(now) ? bucketFullAt : now).plus(REFILL);
    if (batch.event().pod().isPresent()) {
      forPods.remove(batch.event().pod().get(), batch);
      return;
    }
    sent.remove(batch.event());
    sent.put(batch.event(), new Sent(batch.created(), now));
    if (sent.size() > CAPACITY) {
      sent.remove(sent.keySet().iterator().next());
    }
    // It may have recurred while it was on its way.
    waiting.computeIfPresent(
        batch.event(), (_, latest) -> latest.count() == batch.count() ? null : latest.created());
  }

  synchronized int size() {
    return waiting.size() + forPods.size();
  }

  private static boolean isRoutine(NodeEvent event) {
    return event.reason() == Reason.REREGISTERED;
  }

  String newName() {
    return namePrefix + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
  }
}
