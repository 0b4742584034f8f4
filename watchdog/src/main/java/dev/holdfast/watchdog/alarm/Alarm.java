package dev.holdfast.watchdog.alarm;

import java.time.Instant;
import java.util.Optional;

/**
 * A fault that has outlasted its grace, until it is seen to be over.
 *
 * @param occurrence the one that the last event was about
 * @param seenAt when this watchdog last saw the fault; {@link Instant#MIN} if it has not
 */
public record Alarm(
    Subject subject,
    Symptom symptom,
    Detail detail,
    String occurrence,
    Instant startedAt,
    Instant seenAt,
    Attempts attempts) {

  /** The repairs tried since the plugin last started, and when the next may be. */
  public record Attempts(int count, Optional<Repair.Kind> last, Instant nextAt) {
    static final Attempts NONE = new Attempts(0, Optional.empty(), Instant.MIN);

    Attempts withLast(Optional<Repair.Kind> kind) {
      return new Attempts(count, kind, nextAt);
    }
  }

  boolean isFor(Fault fault) {
    return symptom == fault.symptom() && occurrence.equals(fault.occurrence);
  }

  Alarm seen(Detail latest, Instant now) {
    return new Alarm(subject, symptom, latest, occurrence, startedAt, now, attempts);
  }

  Alarm with(Attempts next) {
    return new Alarm(subject, symptom, detail, occurrence, startedAt, seenAt, next);
  }
}
