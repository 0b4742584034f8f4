package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.host.CpuList;
import dev.holdfast.plugin.host.CpuTopology;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * CPU-Pooler takes a CPU's number for a core's number. That is wrong on many machines, but its
 * CPUSetter pins by the same rule and its process-starter exits on any other answer.
 */
final class SiblingRule {
  private SiblingRule() {}

  /** Returns the CPU itself, and then the threads that the rule adds to it. */
  static IntStream granted(int cpu, CpuTopology topology) {
    CpuList core = cpu < topology.cores().size() ? topology.cores().get(cpu) : CpuList.NONE;
    return IntStream.concat(IntStream.of(cpu), core.stream().filter(thread -> thread != cpu));
  }

  /** Warns where the rule misses the true siblings, or reaches into a pool. */
  static void warn(
      CpuList cpus, Map<String, CpuList> filePools, CpuTopology topology, PoolBuilder pool) {
    CpuList online = cpus.intersect(topology.online());
    CpuList wrong =
        CpuList.of(
            online.stream()
                .filter(cpu -> !CpuList.of(granted(cpu, topology)).equals(topology.siblings(cpu))));
    if (!wrong.isEmpty()) {
      int cpu = wrong.stream().min().orElseThrow();
      pool.warning(
          "CPU-Pooler's sibling rule, which is kept so that CPUSetter agrees, is wrong here"
              + " for "
              + wrong.describe()
              + ": CPU "
              + cpu
              + " gives "
              + CpuList.of(granted(cpu, topology))
              + " but its core is "
              + topology.siblings(cpu)
              + "; list only first threads if they are numbered from 0 without gaps, or else"
              + " use singleThreaded");
    }
    CpuList added = CpuList.of(online.stream().flatMap(cpu -> granted(cpu, topology).skip(1)));
    filePools.forEach((name, listed) -> {
      CpuList both = added.intersect(listed);
      if (!both.isEmpty()) {
        pool.warning(
            "the siblings that it hands out overlap the pool "
                + Text.quote(name)
                + " in "
                + both.describe()
                + "; list one thread per core, and leave its siblings out of every pool");
      }
    });
  }
}
