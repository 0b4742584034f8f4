package dev.holdfast.simulation;

import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.testkit.OtherPlugin;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * An installation's ConfigMap.
 *
 * @param slots the shared pool's size; 0 for an installation without one
 * @param typo whether a misspelt key or value makes the shared pool select nothing
 * @param pools the exclusive pools' hardware, by resource
 */
record SimConfig(int slots, boolean typo, Map<String, List<String>> pools) {
  static final String SHARED = "rdma/a";

  /** A VF's ID is its name, and a CPU's is not. */
  static String idOf(String hardware) {
    return hardware.replace("CPU ", "");
  }

  static Grant grantOf(String hardware) {
    Grant.Kind kind = hardware.startsWith(Grant.CPU_PREFIX) ? Grant.Kind.CPUS : Grant.Kind.VF;
    return new Grant(hardware, kind, List.of(idOf(hardware)), List.of(hardware));
  }

  SimConfig {
    pools = Collections.unmodifiableMap(new TreeMap<>(pools));
  }

  List<String> resources() {
    return Stream.concat(slots > 0 ? Stream.of(SHARED) : Stream.empty(), pools.keySet().stream())
        .toList();
  }

  boolean has(String resource) {
    return resource.equals(SHARED) ? slots > 0 : pools.containsKey(resource);
  }

  /** The IDs that the resource has when nothing is wrong. */
  List<String> ids(String resource) {
    return resource.equals(SHARED)
        ? OtherPlugin.numbered(slots)
        : pools.getOrDefault(resource, List.of()).stream().map(SimConfig::idOf).toList();
  }

  /** A pool that is left with nothing is removed. */
  SimConfig without(String hardware) {
    Map<String, List<String>> next = new TreeMap<>(pools);
    next.replaceAll((_, list) -> list.stream().filter(other -> !other.equals(hardware)).toList());
    next.values().removeIf(List::isEmpty);
    return new SimConfig(slots, typo, next);
  }

  SimConfig with(String hardware, String pool) {
    Map<String, List<String>> next = new TreeMap<>(without(hardware).pools);
    next.merge(
        pool,
        List.of(hardware),
        (old, added) -> Stream.concat(old.stream(), added.stream()).toList());
    return new SimConfig(slots, typo, next);
  }
}
