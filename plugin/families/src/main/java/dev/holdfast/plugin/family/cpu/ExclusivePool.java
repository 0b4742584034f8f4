package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.AllocationPolicy;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.AnswerPart;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOptions;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.CpuTopology;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A pool of whole CPUs. A device's ID is its CPU's number, because CPUSetter reads it from the
 * kubelet's checkpoint.
 *
 * @param filePools the pools of the same file that its siblings must stay out of
 * @param onlyExclusivePool whether it is the file's only exclusive pool
 */
record ExclusivePool(
    ResourceName name,
    Location location,
    CpuList cpus,
    boolean isEmptied,
    SiblingRule siblings,
    Optional<AllocationPolicy> policy,
    Map<String, CpuList> filePools,
    boolean onlyExclusivePool,
    boolean pinned)
    implements PoolDefinition {
  static final String VARIABLE = "EXCLUSIVE_CPUS";

  @Override
  public String fingerprint() {
    return List.of(cpus, siblings != SiblingRule.NONE)
        + (siblings == SiblingRule.TOPOLOGY ? " cores" : "")
        + AllocationPolicy.fingerprint(policy);
  }

  @Override
  public PoolOptions poolOptions() {
    return PoolOptions.DEFAULT.with(policy);
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    CpuTopology topology = CpuTopology.of(scan.host());
    Availability.reportUnusable(cpus, topology, pool);
    boolean multiThreaded = siblings != SiblingRule.NONE;
    CpuList listed = siblings.devices(cpus, topology);
    boolean siblingsUnknown = multiThreaded && topology.cores().isEmpty();
    if (siblingsUnknown) {
      pool.shortfall("the CPUs' siblings cannot be read, and multiThreaded needs them");
    } else if (multiThreaded) {
      siblings.warn(listed, filePools, topology, pool);
    }
    pool.selected(listed.size());
    List<Device> devices = new ArrayList<>();
    for (int cpu : listed.stream().toArray()) {
      String id = Integer.toString(cpu);
      List<String> threads = siblings.granted(cpu, topology).mapToObj(Grant::cpu).toList();
      pool.grant(new Grant(Grant.cpu(cpu), Grant.Kind.CPUS, List.of(id), threads));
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
          "one device each for " + listed.describe() + (multiThreaded ? ", with siblings" : ""));
    }
    if (!onlyExclusivePool) {
      pool.explain("a container should ask for one exclusive pool only: each sets EXCLUSIVE_CPUS");
    }
    Allocator.PerDevice allocator = id -> part(id, topology);
    pool.offer(new Devices.Listed(devices), allocator);
    return pool.build();
  }

  private AnswerPart part(String id, CpuTopology topology) {
    CpuList given = CpuList.of(siblings.granted(Integer.parseInt(id), topology));
    return new AnswerPart(
        ContainerAllocation.EMPTY
            .withEnvs(Map.of(VARIABLE, given.toString()))
            .withAnnotations(
                pinned ? new GrantedCpus(given, CpuList.NONE, 0).annotation(name) : Map.of()),
        Map.of(
            VARIABLE,
            AnswerPart.Rule.CPU_LIST,
            GrantedCpus.ANNOTATION_PREFIX + name,
            AnswerPart.Rule.CPU_LIST));
  }
}
