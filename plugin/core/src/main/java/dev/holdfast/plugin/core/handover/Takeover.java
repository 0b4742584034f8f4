package dev.holdfast.plugin.core.handover;

import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Decides whether a new pod would serve worse than the old one, and so must leave the resources to
 * it.
 */
public final class Takeover {
  private Takeover() {}

  /** Why the new pod must not take over. {@code allocateObstacles} is keyed by resource. */
  public static Optional<String> obstacle(
      List<Pool> pools, Map<String, String> allocateObstacles, AllocatedDevices kubelet) {
    List<Pool> empty = pools.stream().filter(pool -> !pool.hasUsableDevices()).toList();
    Set<String> listed = empty.isEmpty() ? Set.of() : listed(kubelet);
    return empty.stream()
        .filter(pool -> listed.contains(pool.name().toString()))
        .findFirst()
        .map(pool ->
            "it finds no healthy device for "
                + pool.name()
                + ", of which the old pod has some: "
                + pool.shortfall())
        .or(() ->
            allocateObstacles.entrySet().stream()
                .findFirst()
                .map(entry ->
                    "its Allocate for " + entry.getKey() + " would fail: " + entry.getValue()));
  }

  private static Set<String> listed(AllocatedDevices kubelet) {
    try {
      return kubelet.listed(Set.of()).keySet();
    } catch (IOException e) {
      // A kubelet that has never had a list has no checkpoint.
      return Set.of();
    }
  }
}
