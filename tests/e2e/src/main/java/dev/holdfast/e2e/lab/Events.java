package dev.holdfast.e2e.lab;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Holdfast's events on the Node. */
public record Events(Lab lab) {
  private static final String PATH = "/api/v1/namespaces/default/events";

  /** One event, with how often it has happened, and when it first did. */
  public record Event(String type, String reason, String message, int count, Instant first) {}

  /** In the order in which each was last written. */
  public List<Event> all() {
    return lab
        .api()
        .list(PATH + "?fieldSelector=source%3Dholdfast,involvedObject.kind%3DNode")
        .stream()
        .sorted(
            Comparator.comparingLong(
                event -> Long.parseLong(event.get("metadata", "resourceVersion").text())))
        .map(event ->
            new Event(
                event.get("type").text(),
                event.get("reason").text(),
                event.get("message").text(),
                (int) event.get("count").number(),
                Instant.parse(event.get("firstTimestamp").text())))
        .toList();
  }

  public List<String> reasons() {
    return all().stream().map(Event::reason).toList();
  }

  public List<Event> warnings() {
    return all().stream().filter(event -> event.type().equals("Warning")).toList();
  }

  public List<Event> of(String reason) {
    return all().stream().filter(event -> event.reason().equals(reason)).toList();
  }

  /** Waits for an event, and returns the newest one's message. */
  @CanIgnoreReturnValue
  public String awaitOne(String reason) {
    Wait.until("the event " + reason, Duration.ofMillis(400), () -> !of(reason).isEmpty());
    return of(reason).getLast().message();
  }

  /** Waits for an event whose message has all these words. */
  public void awaitWith(String reason, String... words) {
    Wait.until(
        reason + " with " + List.of(words),
        Duration.ofMillis(500),
        () ->
            of(reason).stream()
                .anyMatch(event -> Stream.of(words).allMatch(event.message()::contains)));
  }

  public void clear() {
    lab.api().send("DELETE", PATH, "");
  }
}
