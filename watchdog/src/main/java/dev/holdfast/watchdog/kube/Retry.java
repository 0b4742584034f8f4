package dev.holdfast.watchdog.kube;

import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Waits between failed requests. The jitter keeps thousands of nodes from coming back in step. */
final class Retry {
  private static final Duration FIRST = Duration.ofSeconds(1);
  private static final Duration LONGEST = Duration.ofSeconds(30);

  private int failures;

  void succeeded() {
    failures = 0;
  }

  Duration next() {
    long ceiling = Durations.backOff(FIRST, failures++, LONGEST).toMillis();
    return Duration.ofMillis(ThreadLocalRandom.current().nextLong(ceiling / 4, ceiling));
  }

  /**
   * Adds the server's Retry-After, which is the same for every node and so needs the jitter too.
   */
  Duration after(ApiFailure failure) {
    return failure.retryAfter().plus(next());
  }
}
