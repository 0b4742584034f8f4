package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.CpuList;
import dev.holdfast.plugin.host.CpuTopology;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Pool.Claim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * A pool of whole CPUs. A device's ID is its CPU's number, because CPUSetter reads it from the
 * kubelet's checkpoint.
 *
 * @param filePools every pool of the same file, this one included
 * @param onlyExclusivePool whether it is the file's only exclusive pool
 */
record ExclusivePool(
    ResourceName name,
    Location location,
    CpuList cpus,
    boolean multiThreaded,
    Map<String, CpuList> filePools,
    boolean onlyExclusivePool)
    implements PoolDefinition {
  static final String VARIABLE = "EXCLUSIVE_CPUS";

  @Override
  public String fingerprint() {
    return List.of(cpus, multiThreaded).toString();
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    CpuTopology topology = CpuTopology.of(scan.host());
    Availability.reportOffline(cpus, topology, pool);
    boolean siblingsUnknown = multiThreaded && topology.cores().isEmpty();
    if (siblingsUnknown) {
      pool.shortfall("the CPUs' siblings cannot be read, and multiThreaded needs them");
    } else if (multiThreaded) {
      SiblingRule.warn(cpus, filePools, topology, pool);
    }
    pool.selected(cpus.size());
    List<Device> devices = new ArrayList<>();
    for (int cpu : cpus.stream().toArray()) {
      Optional<String> withheld =
          granted(cpu, topology)
              .mapToObj(thread -> Availability.whyWithheld(thread, scan))
              .flatMap(Optional::stream)
              .findFirst();
      if (withheld.isPresent()) {
        pool.shortfall(withheld.get());
        pool.pending(1);
        continue;
      }
      String id = Integer.toString(cpu);
      granted(cpu, topology)
          .forEach(thread -> pool.claim(Claim.exclusive(Availability.hardware(thread), id)));
      boolean healthy = topology.online().contains(cpu) && !siblingsUnknown;
      OptionalInt core = topology.siblings(cpu).stream().findFirst();
      devices.add(
          new Device(
              id,
              healthy,
              new Device.Attributes(topology.numaNode(cpu), false, Optional.empty(), core)));
    }
    if (!cpus.isEmpty()) {
      pool.explain(
          "one device each for " + cpus.describe() + (multiThreaded ? ", with siblings" : ""));
    }
    if (!onlyExclusivePool) {
      pool.explain("a container should ask for one exclusive pool only: each sets EXCLUSIVE_CPUS");
    }
    pool.offer(new Devices.Listed(devices), ids -> answer(ids, topology));
    return pool.build();
  }

  private ContainerAllocation answer(List<String> ids, CpuTopology topology) {
    CpuList given =
        CpuList.of(ids.stream().flatMapToInt(id -> granted(Integer.parseInt(id), topology)));
    return ContainerAllocation.EMPTY.withEnvs(Map.of(VARIABLE, given.toString()));
  }

  private IntStream granted(int cpu, CpuTopology topology) {
    return multiThreaded ? SiblingRule.granted(cpu, topology) : IntStream.of(cpu);
  }
}
