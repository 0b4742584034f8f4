package dev.holdfast.watchdog.diagnose;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What one rule remembers between evaluations. As in Prometheus, a symptom is pending until it has
 * lasted for a grace period, and then an alert fires until it is resolved.
 *
 * @param symptom what the latest evaluation found
 * @param since when this occurrence of the symptom was first seen
 * @param alert the firing alert, which may be for an earlier symptom
 * @param clearSince since when the alert's fault has been absent
 */
record AlertState(
    Symptom symptom,
    Occurrence occurrence,
    Instant since,
    Optional<Alert> alert,
    Optional<Instant> clearSince) {
  static final AlertState INITIAL =
      new AlertState(
          Symptom.HEALTHY, new Occurrence.Any(), Instant.EPOCH, Optional.empty(), Optional.empty());

  /** Tells occurrences of the same symptom apart. Each new one gets a new grace period. */
  sealed interface Occurrence {
    record Any() implements Occurrence {}

    record OfProcess(String instance) implements Occurrence {}

    record OfFreeze(Instant since) implements Occurrence {}

    record OfList(ResourceHistory.Registration registration, long digest, Delivery delivery)
        implements Occurrence {}

    record OfCount(int actual, int expected, int adapters) implements Occurrence {}

    record OfDetail(String detail) implements Occurrence {}

    record OfSockets(List<String> identities) implements Occurrence {}
  }

  /** What the kubelet has been seen to do with one list of one registration. */
  enum Delivery {
    /** It has not shown the list yet, and may still be reading it. */
    SENT,
    /** It has shown the list, now or earlier. */
    LISTED,
    /** It has shown the list, and now shows no device at all. */
    EMPTIED
  }

  record Alert(Symptom symptom, Occurrence occurrence, Instant startedAt, Attempts attempts) {}

  /** The repairs tried for an alert since the plugin last started, and when the next may be. */
  record Attempts(int count, Optional<Repair.Kind> last, Instant nextAt) {
    static final Attempts NONE = new Attempts(0, Optional.empty(), Instant.EPOCH);
  }

  AlertState withSymptom(Symptom found, Instant now) {
    return withSymptom(found, new Occurrence.Any(), now);
  }

  AlertState withSymptom(Symptom found, Occurrence which, Instant now) {
    return found == symptom && which.equals(occurrence)
        ? this
        : new AlertState(found, which, now, alert, clearSince);
  }

  AlertState clear(Instant now) {
    return new AlertState(symptom, occurrence, since, alert, Optional.of(clearSince.orElse(now)));
  }

  AlertState notClear() {
    return withAlert(alert);
  }

  /** An alert that is already firing changes its symptom, and keeps its start and its attempts. */
  AlertState fired(Symptom fault, Instant startedAt) {
    Instant start = alert.map(Alert::startedAt).orElse(startedAt);
    return withAlert(Optional.of(new Alert(fault, occurrence, start, attempts())));
  }

  AlertState fired() {
    return fired(symptom, since);
  }

  AlertState withAttempt(Repair.Kind kind, int count, Instant nextAt) {
    return withAttempts(new Attempts(count, Optional.of(kind), nextAt));
  }

  /** Sets which repair a recovery would be due to, and leaves the back-off as it is. */
  AlertState withLastAttempt(Optional<Repair.Kind> kind) {
    return withAttempts(new Attempts(attempts().count(), kind, attempts().nextAt()));
  }

  private AlertState withAttempts(Attempts attempts) {
    return withAlert(
        alert.map(old -> new Alert(old.symptom(), old.occurrence(), old.startedAt(), attempts)));
  }

  AlertState resolved() {
    return withAlert(Optional.empty());
  }

  boolean isFiring(Symptom... anyOf) {
    return alert.filter(firing -> List.of(anyOf).contains(firing.symptom())).isPresent();
  }

  /** Whether the kubelet may differ from the plugin only because the list is on its way. */
  boolean awaitsList() {
    return (symptom == Symptom.DISPLACED || symptom == Symptom.CONTESTED)
        && occurrence instanceof Occurrence.OfList list
        && list.delivery() == Delivery.SENT;
  }

  boolean isFiringForThisOccurrence() {
    return alert.filter(firing -> firing.occurrence().equals(occurrence)).isPresent();
  }

  Attempts attempts() {
    return alert.map(Alert::attempts).orElse(Attempts.NONE);
  }

  private AlertState withAlert(Optional<Alert> next) {
    return new AlertState(symptom, occurrence, since, next, Optional.empty());
  }
}
