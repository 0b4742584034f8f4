package dev.holdfast.plugin.discovery;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.family.PoolDefinition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Keeps the first discovery of each pool whose config turns later ones off. */
final class FirstDiscoveries {
  private record First(String fingerprint, Pool pool) {
    boolean givesTheSameAs(First other) {
      return fingerprint.equals(other.fingerprint) && pool.grants().equals(other.pool.grants());
    }
  }

  private final Map<ResourceName, First> first = new HashMap<>();

  /** Once a device's nodes are renumbered, the first answer would give other hardware. */
  Pool firstOr(PoolDefinition definition, Pool found) {
    First known = first.get(definition.name());
    if (known == null || !known.fingerprint().equals(definition.fingerprint())) {
      return found;
    }
    boolean renumbered =
        found.grants().stream()
            .anyMatch(now ->
                known.pool().grants().stream()
                    .anyMatch(old -> old.name().equals(now.name()) && !old.equals(now)));
    // The watchdog must still learn of an adapter that goes, or loses its link.
    return renumbered ? found : known.pool().withPortsOf(found);
  }

  /** {@code pools} are in the order of their definitions. */
  void record(List<PoolDefinition> definitions, List<Pool> pools) {
    Map<ResourceName, First> before = Map.copyOf(first);
    first.clear();
    for (int i = 0; i < pools.size(); i++) {
      PoolDefinition definition = definitions.get(i);
      if (!definition.rescans() && pools.get(i).devices().size() > 0) {
        First next = new First(definition.fingerprint(), pools.get(i));
        First old = before.getOrDefault(definition.name(), next);
        first.put(definition.name(), old.givesTheSameAs(next) ? old : next);
      }
    }
  }
}
