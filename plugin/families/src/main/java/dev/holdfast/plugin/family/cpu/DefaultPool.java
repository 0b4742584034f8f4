package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOptions;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Preparation;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.CpuTopology;

/** With pinning on, the CPUs of the containers that ask for none. A file may give it no CPUs. */
record DefaultPool(ResourceName name, Location location, CpuList cpus) implements PoolDefinition {
  @Override
  public String fingerprint() {
    return cpus.toString();
  }

  @Override
  public PoolOptions poolOptions() {
    return PoolOptions.DEFAULT.with(PoolOptions.Listing.NEVER);
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    CpuTopology topology = CpuTopology.of(scan.host());
    Availability.reportOffline(cpus, topology, pool);
    CpuList granted = Availability.share(cpus, scan, pool);
    pool.selected(cpus.size());
    pool.pending(cpus.without(granted).size());
    pool.prepare(
        new Preparation.DefaultCpus(
            !cpus.isEmpty(), granted.toString(), topology.online().toString()));
    return pool.build();
  }
}
