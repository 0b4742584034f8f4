package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.core.model.DeviceListSize;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Preparation;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.CpuTopology;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** CPUs that containers share, counted in millicores. */
record SharedPool(
    ResourceName name, Location location, CpuList cpus, boolean isEmptied, boolean pinned)
    implements PoolDefinition {
  static final String VARIABLE = "SHARED_CPUS";

  static final int IDS_PER_CPU = 1000;

  static final int MAX_CPUS = DeviceListSize.MAX_NUMBERED / IDS_PER_CPU;

  @Override
  public String fingerprint() {
    return cpus.toString();
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    CpuTopology topology = CpuTopology.of(scan.host());
    Availability.reportUnusable(cpus, topology, pool);
    // Offline CPUs stay in the variable, which must equal what CPUSetter makes of the same config.
    CpuList granted = Availability.share(cpus, scan, pool);
    pool.pending(cpus.without(granted).size() * IDS_PER_CPU);
    CpuList working = granted.intersect(topology.online());
    if (!working.isEmpty()) {
      pool.explain(IDS_PER_CPU + " devices each for " + working.describe());
    }
    ContainerAllocation answer =
        ContainerAllocation.EMPTY.withEnvs(Map.of(VARIABLE, granted.toString()));
    if (pinned) {
      pool.prepare(new Preparation.SharedCpus(granted.toString()));
    }
    pool.offer(
        new Devices.Numbered(cpus.size() * IDS_PER_CPU, working.size() * IDS_PER_CPU),
        pinned ? new Annotating(name, granted, answer) : new Allocator.Fixed(answer));
    return pool.build();
  }

  /** Adds the annotation that pinning goes by, which depends on the number of IDs. */
  private record Annotating(ResourceName name, CpuList cpus, ContainerAllocation plain)
      implements Allocator {
    @Override
    public ContainerAllocation answer(List<String> ids) {
      return plain.withAnnotations(
          new GrantedCpus(CpuList.NONE, cpus, ids.size()).annotation(name));
    }

    @Override
    public boolean mayBlock() {
      return false;
    }

    /** Without the annotation, pinning goes by the kubelet's checkpoint. */
    @Override
    public Optional<ContainerAllocation> forAnyIds() {
      return Optional.of(plain);
    }
  }
}
