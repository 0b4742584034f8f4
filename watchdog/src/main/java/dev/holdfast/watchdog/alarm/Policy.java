package dev.holdfast.watchdog.alarm;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * The operator's settings for diagnosis.
 *
 * @param repairs false to report only
 * @param nodeGrace how long a fault may last before it alerts, unless its rule is quicker
 */
public record Policy(
    boolean repairs,
    Duration nodeGrace,
    Duration startupGrace,
    Duration frozenAfter,
    int reregisterLimit,
    ThirdParty thirdParty) {
  /**
   * The settings for other vendors' plugins and drivers.
   *
   * @param draGrace how long a DRA driver may take to publish its slices again
   * @param deletePod by resource, the pod that may be deleted
   * @param deleteUnhealthyAfter empty if Unhealthy devices are no reason to delete it
   */
  public record ThirdParty(
      Duration startupGrace,
      Duration draGrace,
      Map<String, PodSelector> deletePod,
      Optional<Duration> deleteUnhealthyAfter) {
    public static final ThirdParty DEFAULT =
        new ThirdParty(Duration.ofMinutes(5), Duration.ofMinutes(2), Map.of(), Optional.empty());
  }

  public static final Policy DEFAULT =
      new Policy(
          true,
          Duration.ofSeconds(35),
          Duration.ZERO,
          Duration.ofSeconds(10),
          3,
          ThirdParty.DEFAULT);
}
