package dev.holdfast.plugin.inventory;

import dev.holdfast.plugin.pool.Pool;
import java.util.List;

/** A pool as it goes to the kubelet. A {@code dormant} one is not registered yet. */
public record Offer(Pool pool, String fingerprint, boolean dormant) {
  public static boolean anyEmpty(List<Offer> offers) {
    return offers.stream().anyMatch(offer -> offer.pool().devices().healthyCount() == 0);
  }
}
