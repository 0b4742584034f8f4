package dev.holdfast.plugin.core.api;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Exclusion;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Targets;
import java.util.List;
import java.util.Map;

/**
 * For a plugin that can tell what is behind a device node. Without it, the core compares nodes by
 * their paths alone, and cannot notice that a path now leads to other hardware.
 */
public interface Hardware {
  Hardware NONE = new Hardware() {};

  /** Whether a scan would find just what the last one did, so that the core can skip it. */
  default boolean isUnchanged() {
    return false;
  }

  /** Where these names led at the last scan. It may leave out those of which nothing is known. */
  default Targets find(List<String> names) {
    return Targets.NONE;
  }

  /** The hardware that an answer with these variables gives. Any thread may call this. */
  default List<Grant> grantsIn(Map<String, String> envs) {
    return List.of();
  }

  /** A pool of the last scan, without some of the grants that all of its devices give. */
  default Pool without(Pool pool, Map<String, Exclusion> byGrant) {
    Exclusion first = byGrant.values().iterator().next();
    return pool.withDevices(Devices.none(), "withheld " + first.name() + ": " + first.why());
  }

  /** The fields that the core stores in hardware.json beside its own. */
  default Map<String, Object> toJson() {
    return Map.of();
  }

  /** Adds what an earlier process has stored through {@link #toJson}. */
  default void load(JsonValue stored) {}
}
