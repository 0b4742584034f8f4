package dev.holdfast.watchdog.diagnose;

import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;

/**
 * A repair whose outcome is known.
 *
 * @param took from the first sight of the fault until it was gone; empty if the repair did not cure
 *     it
 */
public record Repair(
    Instant at, String resource, String cause, Kind kind, Optional<Duration> took) {
  /** What was done. */
  public enum Kind {
    REREGISTER,
    EXIT,
    KILL,
    DELETE_POD
  }

  public String action() {
    return kind.name().toLowerCase(Locale.ROOT);
  }

  public String outcome() {
    return took.isPresent() ? "restored" : "failed";
  }
}
