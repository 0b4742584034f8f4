package dev.holdfast.plugin.core.model;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Works out a pool's grants from the device nodes in its answers to Allocate. */
final class NodeGrants {
  private NodeGrants() {}

  /** Nodes that come with several IDs are shared. Those that come with one ID are exclusive. */
  static List<Grant> of(Devices devices, Allocator allocator) throws IOException {
    Optional<ContainerAllocation> forAny = allocator.forAnyIds();
    if (forAny.isPresent() && devices.size() > 1) {
      return nodesIn(forAny.get()).stream()
          .map(node -> new Grant(node, Grant.Kind.SHARED, List.of(), List.of(node)))
          .toList();
    }
    Map<List<String>, List<String>> idsByNodes = new LinkedHashMap<>();
    for (Device device : devices.list().stream().filter(Device::healthy).toList()) {
      List<String> nodes = nodesIn(allocator.answer(List.of(device.id())));
      if (!nodes.isEmpty()) {
        idsByNodes.computeIfAbsent(nodes, _ -> new ArrayList<>()).add(device.id());
      }
    }
    List<Grant> grants = new ArrayList<>();
    idsByNodes.forEach((nodes, ids) ->
        grants.add(
            new Grant(
                nodes.getFirst(),
                ids.size() > 1 ? Grant.Kind.SHARED : Grant.Kind.NODES,
                ids,
                nodes)));
    return grants;
  }

  private static List<String> nodesIn(ContainerAllocation answer) {
    return answer.devices().stream().map(ContainerAllocation.DeviceNode::hostPath).toList();
  }
}
