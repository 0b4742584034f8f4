package dev.holdfast.plugin.core.model;

/**
 * The config that a pool comes from.
 *
 * @param fingerprint all of the config that decides the pool's devices. While it stays the same, a
 *     device that vanishes is listed as Unhealthy, and the watchdog expects the highest count so
 *     far
 * @param moved how many devices went to other pools in the edit that emptied this one, or 0 if no
 *     such edit did. A shared pool counts adapters
 */
public record PoolOrigin(String fingerprint, Location location, Loss loss, int moved) {
  public static final PoolOrigin NONE = of("");

  /**
   * For a plugin without config files. Its errors and warnings are reported under the name "scan".
   */
  public static PoolOrigin of(String fingerprint) {
    return new PoolOrigin(fingerprint, Location.of("scan"), Loss.NONE, 0);
  }

  /** What has become of a change in the config that would leave a pool with no devices. */
  public enum Loss {
    NONE,
    /** It looks like an accident, so the pool's last good version serves. */
    REFUSED,
    /** The config states it, or the operator has confirmed it, and the pool is empty. */
    MEANT
  }
}
