package dev.holdfast.watchdog.kube;

import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Exponential back-off. The jitter keeps thousands of nodes from retrying at the same moment. */
final class Backoff {
  private static final Duration FIRST = Duration.ofSeconds(1);
  private static final Duration MAX = Duration.ofSeconds(30);

  private int failures;

  void reset() {
    failures = 0;
  }

  /** Counts a failure, and returns how long to wait. */
  Duration step() {
    long ceiling = Durations.backOff(FIRST, failures++, MAX).toMillis();
    return Duration.ofMillis(ThreadLocalRandom.current().nextLong(ceiling / 4, ceiling));
  }

  /** Adds the server's Retry-After, which is the same for every node and so needs jitter too. */
  Duration step(ApiFailure failure) {
    return failure.retryAfter().plus(step());
  }
}
