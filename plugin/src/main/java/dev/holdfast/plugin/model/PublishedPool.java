package dev.holdfast.plugin.model;

import java.util.List;

/** A pool as it goes to the kubelet. A {@code dormant} one is empty and not yet registered. */
public record PublishedPool(Pool pool, String fingerprint, boolean dormant) {
  public static boolean anyEmpty(List<PublishedPool> pools) {
    return pools.stream().anyMatch(published -> published.pool().devices().healthyCount() == 0);
  }
}
