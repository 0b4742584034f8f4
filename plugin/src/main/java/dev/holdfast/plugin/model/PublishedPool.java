package dev.holdfast.plugin.model;

import java.util.List;

/** A pool as it goes to the kubelet. A {@code dormant} one is not registered yet. */
public record PublishedPool(Pool pool, String fingerprint, boolean dormant) {
  public static boolean anyEmpty(List<PublishedPool> offers) {
    return offers.stream().anyMatch(offer -> offer.pool().devices().healthyCount() == 0);
  }
}
