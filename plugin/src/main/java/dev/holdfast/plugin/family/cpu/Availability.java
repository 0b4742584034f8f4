package dev.holdfast.plugin.family.cpu;

import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.CpuList;
import dev.holdfast.plugin.host.CpuTopology;
import dev.holdfast.plugin.model.Pool.Claim;
import java.util.Optional;

/** Explains, for each kind of pool, why a configured CPU cannot be used. */
final class Availability {
  private Availability() {}

  /** The CPU's name in claims. It is stored on nodes, so it must not change. */
  static String hardware(int cpu) {
    return "CPU " + cpu;
  }

  static Optional<String> whyWithheld(int cpu, Scan scan) {
    return scan.whyWithheld(hardware(cpu)).map(why -> hardware(cpu) + " is withheld: " + why);
  }

  /** Claims the CPUs for many containers, and returns those that no container has to itself. */
  static CpuList share(CpuList cpus, Scan scan, PoolBuilder pool) {
    cpus.stream().forEach(cpu -> whyWithheld(cpu, scan).ifPresent(pool::shortfall));
    CpuList granted = CpuList.of(cpus.stream().filter(cpu -> whyWithheld(cpu, scan).isEmpty()));
    granted.stream().forEach(cpu -> pool.claim(Claim.shared(hardware(cpu))));
    return granted;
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
