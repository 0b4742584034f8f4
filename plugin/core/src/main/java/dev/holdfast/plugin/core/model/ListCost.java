package dev.holdfast.plugin.core.model;

import java.time.Duration;

/**
 * What a list costs a kubelet with the feature gate ResourceHealthStatus, which is on from 1.36.
 * For each ID that is new to it, the kubelet goes through the IDs of all containers, and starts no
 * pod meanwhile. After a restart every ID is new.
 */
public final class ListCost {
  /** Beyond this, an operator should know before the kubelet restarts. */
  public static final Duration LONG = Duration.ofMinutes(1);

  /** For one new ID and one held ID, as measured on the lab node. */
  private static final long NANOS = 150;

  private ListCost() {}

  public static Duration of(long newIds, long heldIds) {
    return Duration.ofNanos(newIds * heldIds * NANOS);
  }

  /** How many new IDs the kubelet reads in this time. */
  public static long idsWithin(Duration time, long heldIds) {
    return heldIds == 0 ? Integer.MAX_VALUE : Math.max(1, time.toNanos() / (heldIds * NANOS));
  }
}
