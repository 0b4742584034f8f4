package dev.holdfast.watchdog.kube;

import java.time.Duration;
import java.util.function.DoubleSupplier;

/**
 * Delays a write by a random time below {@code spread}, so that a fault on every node at once does
 * not reach the API server at once.
 */
public record WriteDelay(Duration spread, DoubleSupplier random) {
  public static final WriteDelay NONE = upTo(Duration.ZERO);
  public static final Duration USUAL_SPREAD = Duration.ofSeconds(5);

  public static WriteDelay upTo(Duration spread) {
    return new WriteDelay(spread, Math::random);
  }

  Duration next() {
    return Duration.ofMillis((long) (spread.toMillis() * random.getAsDouble()));
  }
}
