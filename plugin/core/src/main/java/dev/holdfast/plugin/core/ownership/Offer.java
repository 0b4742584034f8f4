package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import java.util.stream.Stream;

/** A grant, and the pool that wants to offer it. */
record Offer(ResourceName pool, Grant grant) {
  static Stream<Offer> allOf(Pool pool) {
    return pool.grants().stream().map(grant -> new Offer(pool.name(), grant));
  }

  /** Whether this container has the grant through this very device, or through a share of it. */
  boolean isHeldBy(Held held) {
    return held.isOf(pool) && grant.comesWith(held.ids());
  }
}
