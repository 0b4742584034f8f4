package dev.holdfast.watchdog;

import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Spares the loop most of its passes on a node where nothing happens.
 *
 * <p>The plugin, the Node and the kubelet's directory each wake the loop when they change, so the
 * poll only backs those up. One loss has no such sign: the exit of a competing plugin in
 * plugins_registry that had the same device IDs. So each poll still asks the kubelet.
 */
public final class Rest {
  private static final int POLLS = 6;

  private final Duration period;
  private Instant lastPass = Instant.EPOCH;
  private Optional<Instant> quietSince = Optional.empty();

  public Rest(Duration pollInterval) {
    period = pollInterval.multipliedBy(POLLS);
  }

  /** {@code quiet} is false if the pass was woken, or is not {@link Loop.Result#quiet}. */
  public void afterPass(boolean quiet, Instant now) {
    lastPass = now;
    quietSince = quiet ? quietSince.or(() -> Optional.of(now)) : Optional.empty();
  }

  /**
   * Whether this poll needs a pass only if the kubelet's answer has changed. What follows an event
   * is often found only by polling, so the rest begins a whole period after the last one.
   */
  public boolean allowsSkipping(Instant now) {
    return quietSince.filter(since -> Durations.elapsed(since, period, lastPass)).isPresent()
        && !Durations.elapsed(lastPass, period, now);
  }
}
