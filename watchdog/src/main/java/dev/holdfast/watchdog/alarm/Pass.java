package dev.holdfast.watchdog.alarm;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The inputs of one run of the engine, and what it has decided so far. */
final class Pass {
  final Instant now;
  final Policy policy;
  final Alarms alarms;
  final NextPass next;
  final List<Action> actions = new ArrayList<>();
  final List<NodeEvent> events = new ArrayList<>();
  private final List<NodeEvent> unsent = new ArrayList<>();
  final List<Repair> repairs = new ArrayList<>();

  Pass(Instant now, Policy policy, Alarms alarms, NextPass next) {
    this.next = next;
    this.now = now;
    this.policy = policy;
    this.alarms = alarms;
  }

  /** During a pause the event goes to the log alone. */
  void emit(Reason reason, String message) {
    (alarms.paused ? unsent : events).add(new NodeEvent(reason, message));
  }

  /**
   * Records the outcome of a resource's last repair, if it had one. {@code took} is empty if it
   * failed.
   */
  void recordRepair(Alarm alarm, Optional<Duration> took) {
    alarm
        .attempts()
        .last()
        .filter(_ -> alarm.subject().isResource())
        .ifPresent(kind ->
            repairs.add(
                new Repair(now, alarm.subject().name(), alarm.symptom().label(), kind, took)));
  }

  Outcome outcome() {
    return new Outcome(
        alarms,
        actions.stream().distinct().toList(),
        List.copyOf(events),
        List.copyOf(unsent),
        List.copyOf(repairs));
  }
}
