package dev.holdfast.plugin.core.model;

import java.util.Locale;
import java.util.Optional;

/** How to choose a container's devices among the free ones. */
public enum AllocationPolicy {
  /** From as few ports, NUMA nodes and cores as possible, and from those in use first. */
  PACKED,

  /** From as many as possible, and from the least used first. */
  SPREAD;

  /** As it is written in a file. */
  public String key() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Adds nothing to the fingerprint of a pool that has no policy. */
  public static String fingerprint(Optional<AllocationPolicy> policy) {
    return policy.map(present -> " " + present.key()).orElse("");
  }
}
