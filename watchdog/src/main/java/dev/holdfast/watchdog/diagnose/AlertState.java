package dev.holdfast.watchdog.diagnose;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The history of one question, such as whether a resource reaches the kubelet.
 *
 * @param key a symptom has lasted only while this stays the same
 * @param wellSince since when the alert, if any, has looked cured
 */
record AlertState(
    Symptom symptom,
    String key,
    Instant since,
    Optional<Alert> alert,
    Optional<Instant> wellSince) {
  static final AlertState QUIET =
      new AlertState(Symptom.HEALTHY, "", Instant.EPOCH, Optional.empty(), Optional.empty());

  /** An announced fault, and the repairs tried since the plugin last started. */
  record Alert(
      Symptom symptom,
      String key,
      Instant opened,
      int attempts,
      Instant nextRepair,
      Optional<Repair.Kind> lastRepair) {}

  AlertState seeing(Symptom seen, String seenKey, Instant now) {
    return seen == symptom && seenKey.equals(key)
        ? this
        : new AlertState(seen, seenKey, now, alert, wellSince);
  }

  AlertState looksWell(boolean well, Instant now) {
    return new AlertState(
        symptom, key, since, alert, well ? wellSince.or(() -> Optional.of(now)) : Optional.empty());
  }

  boolean hasAnnounced(Symptom... any) {
    return alert.filter(open -> List.of(any).contains(open.symptom())).isPresent();
  }

  AlertState announced(Symptom fault, Instant opened) {
    return with(
        alert
            .map(open ->
                new Alert(
                    fault,
                    key,
                    open.opened(),
                    open.attempts(),
                    open.nextRepair(),
                    open.lastRepair()))
            .orElse(new Alert(fault, key, opened, 0, Instant.EPOCH, Optional.empty())));
  }

  AlertState repaired(Repair.Kind kind, int attempts, Instant nextRepair) {
    Alert open = alert.orElseThrow();
    return with(
        new Alert(
            open.symptom(), open.key(), open.opened(), attempts, nextRepair, Optional.of(kind)));
  }

  AlertState closed() {
    return new AlertState(symptom, key, since, Optional.empty(), Optional.empty());
  }

  int attempts() {
    return alert.map(Alert::attempts).orElse(0);
  }

  private AlertState with(Alert open) {
    return new AlertState(symptom, key, since, Optional.of(open), Optional.empty());
  }
}
