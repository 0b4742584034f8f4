package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.host.CpuTopology;
import java.util.Map;
import java.util.stream.IntStream;

/** Which threads come with an exclusive CPU. */
enum SiblingRule {
  NONE,

  /**
   * CPU-Pooler takes a CPU's number for a core's number. That is wrong on many machines, but its
   * CPUSetter pins by the same rule and its process-starter exits on any other answer.
   */
  CPU_POOLER,

  /** The other threads of its core. */
  TOPOLOGY;

  /** Returns the CPU itself, and then the threads that the rule adds to it. */
  IntStream granted(int cpu, CpuTopology topology) {
    CpuList core =
        switch (this) {
          case NONE -> CpuList.NONE;
          case CPU_POOLER ->
              cpu < topology.cores().size() ? topology.cores().get(cpu) : CpuList.NONE;
          case TOPOLOGY -> topology.siblings(cpu);
        };
    return IntStream.concat(IntStream.of(cpu), core.stream().filter(thread -> thread != cpu));
  }

  /**
   * The listed CPUs that are devices. A core goes to one container, however many of its threads are
   * listed.
   */
  CpuList devices(CpuList cpus, CpuTopology topology) {
    return this != TOPOLOGY
        ? cpus
        : CpuList.of(
            cpus.stream()
                .filter(cpu ->
                    granted(cpu, topology)
                        .noneMatch(thread -> thread < cpu && cpus.contains(thread))));
  }

  /** Warns where the rule misses the true siblings, or reaches into a pool. */
  void warn(CpuList cpus, Map<String, CpuList> filePools, CpuTopology topology, PoolBuilder pool) {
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
