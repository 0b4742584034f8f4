package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.CpuList;
import dev.holdfast.plugin.host.CpuTopology;
import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.DeviceListSize;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Pool.Claim;
import java.util.Map;

/** CPUs that containers share, counted in millicores. */
record SharedPool(ResourceName name, Location location, CpuList cpus) implements PoolDefinition {
  private static final int IDS_PER_CPU = 1000;

  static final int MAX_CPUS = DeviceListSize.MAX_NUMBERED / IDS_PER_CPU;

  @Override
  public String fingerprint() {
    return cpus.toString();
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    CpuTopology topology = CpuTopology.of(scan.host());
    Availability.reportOffline(cpus, topology, pool);
    cpus.stream().forEach(cpu -> Availability.whyWithheld(cpu, scan).ifPresent(pool::shortfall));
    // Offline CPUs stay in the variable, which must equal what CPUSetter makes of the same config.
    CpuList granted =
        CpuList.of(cpus.stream().filter(cpu -> Availability.whyWithheld(cpu, scan).isEmpty()));
    granted.stream().forEach(cpu -> pool.claim(Claim.shared(Availability.hardware(cpu))));
    pool.pending(cpus.without(granted).size() * IDS_PER_CPU);
    CpuList working = granted.intersect(topology.online());
    if (!working.isEmpty()) {
      pool.explain(IDS_PER_CPU + " devices each for " + working.describe());
    }
    ContainerAllocation answer =
        ContainerAllocation.EMPTY.withEnvs(Map.of("SHARED_CPUS", granted.toString()));
    pool.offer(
        new Devices.Numbered(cpus.size() * IDS_PER_CPU, working.size() * IDS_PER_CPU),
        new Allocator.Fixed(answer));
    return pool.build();
  }
}
