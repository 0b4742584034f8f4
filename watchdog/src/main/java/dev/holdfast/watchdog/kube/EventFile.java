package dev.holdfast.watchdog.kube;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.kube.EventQueue.Batch;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps the unsent events in the state directory, so that they outlive the watchdog.
 *
 * <p>The two watchdogs of a rollout share the file without a lock. Each queues what the other has
 * stored, and stores its own events again if the other has overwritten them. An event keeps its
 * name, so the API server has one object for it even if both send it.
 */
final class EventFile {
  /** An older event is not taken over, because it would only confuse a later installation. */
  static final Duration MAX_AGE = Duration.ofDays(1);

  private record Revision(String name, int count) {}

  private final Storage storage;
  private Set<Revision> lastRead = Set.of();
  private Set<Revision> lastWritten = Set.of();

  EventFile(Storage storage) {
    this.storage = storage;
  }

  /**
   * Queues the events that are new in the file, and then stores the queue if it differs. The file
   * has the wall clock's times, which are {@code wallAhead} of the queue's.
   */
  void sync(EventQueue queue, Instant now, Duration wallAhead) {
    List<Batch> stored =
        storage.read().get("events").items().stream()
            .flatMap(item -> parse(item, wallAhead))
            .toList();
    Set<Revision> known = new HashSet<>(lastRead);
    known.addAll(lastWritten);
    stored.stream()
        .filter(batch -> !known.contains(revision(batch)))
        .filter(batch -> Duration.between(batch.last(), now).abs().compareTo(MAX_AGE) < 0)
        .forEach(queue::adopt);
    lastRead = revisions(stored);

    List<Batch> unsent = queue.worthStoring();
    Set<Revision> wanted = revisions(unsent);
    // A write that failed is retried by StateDirectory.flush, so it too must be replaced.
    if (!wanted.equals(lastRead) || !wanted.equals(lastWritten)) {
      storage.write(
          Json.object()
              .with("events", unsent.stream().map(batch -> toJson(batch, wallAhead)).toList()));
      lastWritten = wanted;
    }
  }

  private static Json.Builder toJson(Batch batch, Duration wallAhead) {
    return Json.object()
        .with("name", batch.name())
        .with("reason", batch.event().reason().text())
        .with("message", batch.event().message())
        .with("count", batch.count())
        .with("firstEpochMillis", batch.first().plus(wallAhead).toEpochMilli())
        .with("lastEpochMillis", batch.last().plus(wallAhead).toEpochMilli());
  }

  /** Empty if this version does not know the event's reason. */
  private static Stream<Batch> parse(JsonValue item, Duration wallAhead) {
    return Stream.of(Reason.values())
        .filter(reason -> reason.text().equals(item.get("reason").text()))
        .map(reason ->
            new Batch(
                new NodeEvent(reason, item.get("message").text()),
                item.get("name").text(),
                /* exists= */ false,
                Math.clamp(item.get("count").number(), 1, Integer.MAX_VALUE),
                Instant.ofEpochMilli(item.get("firstEpochMillis").number()).minus(wallAhead),
                Instant.ofEpochMilli(item.get("lastEpochMillis").number()).minus(wallAhead)));
  }

  private static Set<Revision> revisions(List<Batch> batches) {
    return batches.stream().map(EventFile::revision).collect(Collectors.toSet());
  }

  private static Revision revision(Batch batch) {
    return new Revision(batch.name(), batch.count());
  }
}
