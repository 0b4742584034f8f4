package dev.holdfast.watchdog.alarm;

import dev.holdfast.watchdog.observe.PodRef;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells each pod of the open alarms that affect it, once, and again when there is more to say. */
final class PodEvents {
  private PodEvents() {}

  static void emit(Pass pass) {
    Alarms alarms = pass.alarms;
    Set<PodRef> due = new TreeSet<>(Comparator.comparing(PodRef::name).thenComparing(PodRef::uid));
    alarms.told.keySet().retainAll(alarms.open.keySet());
    for (Alarm alarm : alarms.open()) {
      if (alarms.verdict(alarm.subject()).orElse(null) instanceof Fault fault
          && alarm.isFor(fault)
          && !fault.awaitsEvidence) {
        Map<PodRef, String> before = alarms.told.getOrDefault(alarm.subject(), Map.of());
        fault.pods.keySet().stream()
            .filter(pod -> !Objects.equals(before.get(pod), fault.pods.get(pod)))
            .forEach(due::add);
        alarms.told.put(alarm.subject(), fault.pods);
      }
    }
    // Each event has all that holds for its pod, so it can replace one that is still queued.
    for (PodRef pod : due) {
      String message =
          alarms.told.values().stream()
              .flatMap(sentences -> Stream.ofNullable(sentences.get(pod)))
              .collect(Collectors.joining(" "));
      pass.events.add(new NodeEvent(Reason.DEVICE_FAILED, message, Optional.of(pod)));
    }
  }
}
