package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.ManualClock;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.observe.PodRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class EventQueueTest {
  private static final NodeEvent LOST = new NodeEvent(Reason.RESOURCE_LOST, "lost");

  private final ManualClock clock = new ManualClock();
  private final EventQueue queue = new EventQueue("node-1");

  @Test
  void repeatsUpdateOneEventAfterAPause() {
    queue.add(LOST, clock.instant());
    EventQueue.Batch first = drain().getFirst();
    queue.add(LOST, clock.instant());
    queue.add(LOST, clock.instant());
    assertThat(drain()).isEmpty();
    clock.advance(EventQueue.SPACING);
    assertThat(drain())
        .singleElement()
        .matches(
            batch -> batch.name().equals(first.name()) && batch.exists() && batch.count() == 3);
  }

  @Test
  void aFloodOfRoutineEventsDoesNotHoldUpAnAlert() {
    for (int i = 0; i < 1000; i++) {
      queue.add(i == 500 ? LOST : new NodeEvent(Reason.REREGISTERED, "r" + i), clock.instant());
    }
    assertThat(queue.size()).isEqualTo(EventQueue.CAPACITY);
    assertThat(drain())
        .hasSizeLessThan(EventQueue.BURST)
        .extracting(EventQueue.Batch::event)
        .contains(LOST);
    NodeEvent later = new NodeEvent(Reason.PLUGIN_DOWN, "down");
    queue.add(later, clock.instant());
    assertThat(drain()).extracting(EventQueue.Batch::event).containsExactly(later);
    clock.advance(EventQueue.REFILL.multipliedBy(4));
    assertThat(drain()).hasSize(3);
  }

  @Test
  void aFaultOnAFullNodeTellsEachPodOnceAndLeavesRoomForAlerts() {
    for (String message : List.of("first", "latest")) {
      for (int i = 0; i < 250; i++) {
        Optional<PodRef> pod = Optional.of(new PodRef("ns/" + i, "uid" + i));
        queue.add(new NodeEvent(Reason.DEVICE_FAILED, message, pod), clock.instant());
      }
    }
    assertThat(queue.worthStoring()).isEmpty();
    List<EventQueue.Batch> sent = new ArrayList<>(drain());
    assertThat(sent).hasSize(25);
    queue.add(LOST, clock.instant());
    assertThat(drain()).extracting(EventQueue.Batch::event).containsExactly(LOST);
    while (queue.size() > 0) {
      clock.advance(EventQueue.REFILL);
      List<EventQueue.Batch> next = drain();
      assertThat(next).hasSizeLessThan(2);
      sent.addAll(next);
    }
    assertThat(sent).hasSize(250).allMatch(batch -> batch.event().message().equals("latest"));
  }

  private List<EventQueue.Batch> drain() {
    List<EventQueue.Batch> sent = new ArrayList<>();
    for (Optional<EventQueue.Batch> next = queue.next(clock.instant());
        next.isPresent();
        next = queue.next(clock.instant())) {
      queue.markSent(next.get(), clock.instant());
      sent.add(next.get());
    }
    return sent;
  }
}
