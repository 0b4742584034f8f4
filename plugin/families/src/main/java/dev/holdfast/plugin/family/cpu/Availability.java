package dev.holdfast.plugin.family.cpu;

import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.core.model.Exclusion;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.CpuTopology;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Explains, for each kind of pool, why a configured CPU cannot be used. */
final class Availability {
  private Availability() {}

  /** Grants the CPUs to many containers, and returns those that no container has to itself. */
  static CpuList share(CpuList cpus, Scan scan, PoolBuilder pool) {
    List<Integer> granted = new ArrayList<>();
    for (int cpu : cpus.stream().toArray()) {
      String name = Grant.cpu(cpu);
      Optional<Exclusion> exclusion = scan.exclusionOf(name);
      if (exclusion.isPresent()) {
        pool.shortfall("withheld " + name + ": " + exclusion.get().why());
      } else {
        pool.grant(new Grant(name, Grant.Kind.SHARED_CPU, List.of(), List.of(name)));
        granted.add(cpu);
      }
    }
    return CpuList.of(granted.stream().mapToInt(Integer::intValue));
  }

  /** Says why a pool has no usable CPU, or fewer than it lists. */
  static void reportUnusable(CpuList cpus, CpuTopology topology, PoolBuilder pool) {
    if (cpus.isEmpty()) {
      pool.shortfall("it lists no cpus; the node has " + topology.online().describe() + " online");
    }
    reportOffline(cpus, topology, pool);
  }

  static void reportOffline(CpuList cpus, CpuTopology topology, PoolBuilder pool) {
    CpuList missing = cpus.without(topology.online());
    if (!missing.isEmpty()) {
      String reason =
          topology.online().isEmpty()
              ? "no CPU is listed in /sys/devices/system/cpu; mount the host's /sys under the host"
                  + " root"
              : "offline or absent: "
                  + missing.describe()
                  + "; the node has "
                  + topology.online().describe()
                  + " online, so correct the pool or bring the rest online";
      pool.shortfall(reason);
      pool.warning(reason);
    }
  }
}
