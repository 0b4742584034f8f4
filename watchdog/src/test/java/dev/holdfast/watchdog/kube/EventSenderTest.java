package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class EventSenderTest extends ApiServerFixture {
  private static final NodeEvent TWO_LINES =
      new NodeEvent(Reason.RESOURCE_LOST, "line one\nline two");

  @Test
  void anOutageOnlyDelaysAnEvent() {
    server.setDown(true);
    try (EventSender events =
        new EventSender(api, FakeApiServer.NODE, WriteDelay.NONE, Storage.NONE, clock)) {
      events.start();
      events.add(TWO_LINES);
      await()
          .until(() -> server.requests().stream().anyMatch(request -> request.startsWith("POST")));
      server.setDown(false);
      await().until(() -> events.waiting() == 0);
      JsonValue event = server.events().getFirst();
      assertThat(event.get("involvedObject").textFields())
          .containsEntry("kind", "Node")
          .containsEntry("uid", "node-1");
      assertThat(event.textFields())
          .containsEntry("type", "Warning")
          .containsEntry("message", "line one\\nline two");
    }
  }

  @Test
  void anExpiredEventIsCreatedAgainWithItsCount() {
    try (EventSender events =
        new EventSender(api, FakeApiServer.NODE, WriteDelay.NONE, Storage.NONE, clock)) {
      events.start();
      events.add(TWO_LINES);
      await().until(() -> events.waiting() == 0);
      server.expireEvents();
      clock.advance(EventQueue.SPACING);
      events.add(TWO_LINES);
      await().until(() -> server.events().size() == 1);
      assertThat(server.events().getFirst().get("count").number()).isEqualTo(2);
    }
  }

  @Test
  void anEventWaitsAsLongAsTheServerAsks() {
    server.refuseNext("POST", 429, "2");
    try (EventSender events =
        new EventSender(api, FakeApiServer.NODE, WriteDelay.NONE, Storage.NONE, clock)) {
      events.start();
      long before = System.nanoTime();
      events.add(new NodeEvent(Reason.RESOURCE_LOST, "gone"));
      await().until(() -> server.events().size() == 1);
      assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThan(Duration.ofSeconds(2));
    }
  }

  @Test
  void eventsWaitTogetherForTheDelayAndKeepTheirOrderAndTime() {
    Instant happened = clock.instant();
    WriteDelay delay = new WriteDelay(Duration.ofHours(2), () -> 0.5);
    try (EventSender events =
        new EventSender(api, FakeApiServer.NODE, delay, Storage.NONE, clock, clock)) {
      events.start();
      events.add(new NodeEvent(Reason.RESOURCE_LOST, "gone"));
      clock.advance(Duration.ofMinutes(59));
      events.add(new NodeEvent(Reason.REREGISTERED, "again"));
      Wait.holds("no event", Duration.ofSeconds(1), () -> server.events().isEmpty());

      clock.advance(Duration.ofMinutes(1));
      events.add(new NodeEvent(Reason.RESOURCE_RESTORED, "back"));
      await().until(() -> events.waiting() == 0);
    }
    assertThat(server.reasons())
        .containsExactly("ResourceLost", "Reregistered", "ResourceRestored");
    assertThat(server.events().getFirst().get("firstTimestamp").text())
        .isEqualTo(happened.toString());
  }

  @Test
  void aWatchdogThatStopsDoesNotWaitForTheDelay() {
    try (EventSender events =
        new EventSender(
            api,
            FakeApiServer.NODE,
            new WriteDelay(Duration.ofHours(1), () -> 1),
            Storage.NONE,
            clock)) {
      events.start();
      events.add(TWO_LINES);
    }
    await().until(() -> server.events().size() == 1);
  }

  @Test
  void timestampsFollowACorrectedWallClock() {
    ManualClock wall = new ManualClock();
    NodeEvent event = new NodeEvent(Reason.RESOURCE_LOST, "gone");
    try (EventSender events =
        new EventSender(api, FakeApiServer.NODE, WriteDelay.NONE, Storage.NONE, clock, wall)) {
      events.add(event);
      clock.advance(Duration.ofSeconds(10));
      wall.advance(Duration.ofHours(3).plusSeconds(10));
      events.start();
      await().until(() -> events.waiting() == 0);
      assertThat(server.events().getFirst().textFields())
          .containsEntry("firstTimestamp", "2030-01-01T03:00:00Z");

      wall.advance(Duration.ofHours(-2));
      clock.advance(EventQueue.SPACING);
      events.add(event);
      await().until(() -> events.waiting() == 0);
      assertThat(server.events().getFirst().textFields())
          .containsEntry("lastTimestamp", "2030-01-01T01:00:10Z");
    }
  }
}
