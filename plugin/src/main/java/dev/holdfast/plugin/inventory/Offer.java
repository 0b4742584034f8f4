package dev.holdfast.plugin.inventory;

import dev.holdfast.plugin.pool.Pool;

/** A pool as it goes to the kubelet. A {@code dormant} one is not registered yet. */
public record Offer(Pool pool, String fingerprint, boolean dormant) {}
