package dev.holdfast.testkit;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;

/**
 * Waits for a state of the node. The limits only end a run that has failed; speed is the
 * benchmark's business.
 */
public final class Wait {
  private static final Duration LIMIT = Duration.ofMinutes(2);

  private Wait() {}

  /** An exception counts as "not yet". */
  public static void until(String what, Callable<Boolean> condition) {
    until(what, Duration.ofMillis(200), condition);
  }

  public static void until(String what, Duration every, Callable<Boolean> condition) {
    await(what)
        .atMost(LIMIT)
        .pollDelay(Duration.ZERO)
        .pollInterval(every)
        .pollInSameThread()
        .ignoreExceptions()
        .until(condition);
  }

  /** Fails as soon as the condition is false within this time. */
  public static void holds(String what, Duration duration, Callable<Boolean> condition) {
    await(what)
        .during(duration)
        .atMost(duration.plus(LIMIT))
        .pollInterval(Duration.ofMillis(500))
        .pollInSameThread()
        .failFast(what + " did not hold", () -> !condition.call())
        .until(() -> true);
  }
}
