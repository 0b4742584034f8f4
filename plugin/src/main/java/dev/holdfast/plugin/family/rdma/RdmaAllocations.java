package dev.holdfast.plugin.family.rdma;

import dev.holdfast.plugin.family.CdiKind;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.model.Preparation;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** What every slot of a shared pool grants: device nodes, or their CDI names. */
final class RdmaAllocations {
  /** The replaced plugin uses this kind whatever the resource's prefix. */
  private static final CdiKind KIND = new CdiKind("nvidia.com", "net-rdma");

  private RdmaAllocations() {}

  static ContainerAllocation nodes(Collection<Adapter> adapters) {
    return ContainerAllocation.EMPTY.withDevices(
        adapters.stream().flatMap(adapter -> nodes(adapter, "rwm").stream()).toList());
  }

  /** A spec per adapter, so that one which is in two pools is still defined once. */
  static ContainerAllocation cdi(
      Collection<Adapter> adapters,
      Path directory,
      RdmaPool definition,
      Scan scan,
      PoolBuilder pool) {
    for (Adapter adapter : adapters) {
      KIND.spec(directory, adapter.name(), Map.of(adapter.name(), nodes(adapter, "rw")))
          .ifPresent(spec -> pool.prepare(new Preparation.CdiSpec(spec)));
    }
    return KIND.answer(
        KIND.annotationKey(definition, scan), adapters.stream().map(Adapter::name).toList());
  }

  private static List<DeviceNode> nodes(Adapter adapter, String permissions) {
    return adapter.nodes().stream().map(path -> DeviceNode.at(path, permissions)).toList();
  }
}
