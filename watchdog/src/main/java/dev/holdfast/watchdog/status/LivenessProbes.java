package dev.holdfast.watchdog.status;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/**
 * Tells when the kubelet's next liveness probe is near. The kubelet goes on probing for a few
 * seconds after a container has exited, and reports each failure as a Warning.
 */
public final class LivenessProbes {
  /** Both periodSeconds and initialDelaySeconds of the probe in the chart. */
  private static final Duration PERIOD = Duration.ofSeconds(20);

  /** How long a busy kubelet needs to see an exit. */
  private static final Duration LAG = Duration.ofSeconds(6);

  /** A probe that is later than this does not come: the manifest has another, or none. */
  private static final Duration LATE = Duration.ofSeconds(2);

  private final InstantSource clock;
  private Instant earliest;
  private Instant latest;

  LivenessProbes(InstantSource clock) {
    this.clock = clock;
    // The first probe comes at any time in the period that follows the initial delay.
    earliest = clock.instant().plus(PERIOD);
    latest = earliest.plus(PERIOD);
  }

  synchronized void arrived() {
    earliest = clock.instant().plus(PERIOD);
    latest = earliest;
  }

  /** Whether a probe could fail if the watchdog exited now. */
  public synchronized boolean isNear() {
    Instant now = clock.instant();
    return now.isAfter(earliest.minus(LAG)) && now.isBefore(latest.plus(LATE));
  }
}
