package dev.holdfast.simulation;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Grant.Kind;
import dev.holdfast.plugin.core.model.Pool;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One pool of a simulated config, with a discovery that states grants as its family does.
 *
 * @param parts the functions or CPUs that it selects; for a generic pool, the starts of paths
 */
record ModelPool(String name, Family family, List<String> parts) {
  enum Family {
    SRIOV,
    RDMA,
    GENERIC,
    GENERIC_WITH_COUNT,
    EXCLUSIVE_CPUS,
    SHARED_CPUS
  }

  private static final int SLOTS = 3;

  /** {@code taken} has the functions of the SR-IOV pools before this one, and gets its own. */
  Pool discover(ModelHardware host, Set<String> taken, Set<String> excluded, Flaw flaw) {
    List<Grant> grants =
        grants(host, taken).stream().filter(grant -> !excluded.contains(grant.name())).toList();
    Devices devices =
        family == Family.RDMA || family == Family.SHARED_CPUS
            ? new Devices.Numbered(SLOTS, grants.isEmpty() ? 0 : SLOTS)
            : new Devices.Listed(
                grants.stream()
                    .flatMap(grant -> grant.ids().stream())
                    .map(id -> new Device(id, true, Device.Attributes.NONE))
                    .toList());
    return Pool.of(
        ResourceName.parse(name),
        devices,
        ids -> answer(ids, grants, host),
        flaw == Flaw.OWNS_BY_ADDRESS ? byAddress(grants) : grants);
  }

  /** The nodes that it selects on the host as it is now. */
  List<String> nodes(ModelHardware host) {
    return switch (family) {
      case SRIOV, RDMA -> parts.stream().map(host.nodes::get).toList();
      case GENERIC, GENERIC_WITH_COUNT ->
          host.nodes.values().stream()
              .filter(node -> parts.stream().anyMatch(node::startsWith))
              .distinct()
              .toList();
      case EXCLUSIVE_CPUS, SHARED_CPUS -> List.of();
    };
  }

  private List<Grant> grants(ModelHardware host, Set<String> taken) {
    Stream<String> names =
        switch (family) {
          case SRIOV -> parts.stream().filter(taken::add);
          case GENERIC, GENERIC_WITH_COUNT -> nodes(host).stream();
          case RDMA, EXCLUSIVE_CPUS, SHARED_CPUS -> parts.stream();
        };
    return names.map(part -> grant(part, host)).toList();
  }

  private Grant grant(String part, ModelHardware host) {
    return switch (family) {
      case SRIOV ->
          new Grant(
              part,
              part.startsWith("vf") ? Kind.VF : Kind.FUNCTION,
              List.of(part),
              List.of(part, host.nodes.get(part)));
      case RDMA -> new Grant(part, Kind.SHARED, List.of(), List.of(part, host.nodes.get(part)));
      case GENERIC -> new Grant(part, Kind.NODES, List.of("0" + part), List.of(part));
      case GENERIC_WITH_COUNT ->
          new Grant(part, Kind.SHARED, List.of("0" + part, "1" + part), List.of(part));
      case EXCLUSIVE_CPUS ->
          new Grant(part, Kind.CPUS, List.of(SimConfig.idOf(part)), List.of(part));
      case SHARED_CPUS -> new Grant(part, Kind.SHARED_CPU, List.of(), List.of(part));
    };
  }

  /** Only an SR-IOV pool looks its nodes up at the time of the call. */
  private ContainerAllocation answer(List<String> ids, List<Grant> grants, ModelHardware host) {
    List<String> hardware =
        family == Family.SRIOV
            ? ids.stream().map(host.nodes::get).toList()
            : grants.stream()
                .filter(grant -> grant.comesWith(ids))
                .flatMap(grant -> grant.hardware().stream())
                .toList();
    String cpus =
        hardware.stream()
            .filter(name -> name.startsWith(Grant.CPU_PREFIX))
            .map(SimConfig::idOf)
            .collect(Collectors.joining(","));
    return ContainerAllocation.EMPTY
        .withEnvs(cpus.isEmpty() ? Map.of() : Map.of(family.name(), cpus))
        .withDevices(
            hardware.stream()
                .filter(name -> name.startsWith("/"))
                .map(node -> DeviceNode.at(node, "rw"))
                .toList());
  }

  private static List<Grant> byAddress(List<Grant> grants) {
    return grants.stream()
        .filter(grant -> !grant.kind().borrowsFunction())
        .map(grant -> new Grant(grant.name(), grant.kind(), grant.ids(), List.of(grant.name())))
        .toList();
  }
}
