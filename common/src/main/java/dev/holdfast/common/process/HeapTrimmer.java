package dev.holdfast.common.process;

import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Keeps the heap near the size of what is live. The serial collector enlarges the old generation
 * for as long as it may, and collects it only at -Xmx.
 */
public final class HeapTrimmer {
  private static final Duration INTERVAL = Duration.ofSeconds(5);
  // Each collection is followed by a wait this many times as long, which bounds their CPU share.
  private static final int WAIT_FACTOR = 300;

  private final LongSupplier heapSize;
  private final Runnable collect;
  private final InstantSource clock;
  private long limit;

  HeapTrimmer(LongSupplier heapSize, Runnable collect, InstantSource clock) {
    this.heapSize = heapSize;
    this.collect = collect;
    this.clock = clock;
  }

  public static void start() {
    HeapTrimmer trimmer =
        new HeapTrimmer(Runtime.getRuntime()::totalMemory, System::gc, new MonotonicClock());
    Thread.ofPlatform().name("heap").daemon().start(trimmer::run);
  }

  /** Collects if the heap has grown by a tenth, and returns how long to wait. */
  Duration trim() {
    if (heapSize.getAsLong() <= limit) {
      return INTERVAL;
    }
    Instant start = clock.instant();
    collect.run();
    limit = heapSize.getAsLong() * 11 / 10;
    Duration took = Duration.between(start, clock.instant());
    // A process that was stopped meanwhile would otherwise wait for hours.
    return Durations.min(
        Durations.max(INTERVAL, took.multipliedBy(WAIT_FACTOR)), Duration.ofMinutes(5));
  }

  private void run() {
    for (Duration wait = INTERVAL; ; wait = trim()) {
      LockSupport.parkNanos(wait.toNanos());
    }
  }
}
