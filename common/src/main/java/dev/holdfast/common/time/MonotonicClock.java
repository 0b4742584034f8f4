package dev.holdfast.common.time;

import java.time.Instant;
import java.time.InstantSource;

/** Starts at the wall time and never jumps, so that a clock step cannot expire a grace period. */
public final class MonotonicClock implements InstantSource {
  private final Instant start = Instant.now();
  private final long startNanos = System.nanoTime();

  @Override
  public Instant instant() {
    return start.plusNanos(System.nanoTime() - startNanos);
  }
}
