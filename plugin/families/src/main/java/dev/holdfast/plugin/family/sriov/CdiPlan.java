package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.family.CdiKind;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.sriov.Selector.Member;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A pool's CDI spec as of one scan. {@code nodes} is by device ID. */
record CdiPlan(
    CdiKind kind,
    String annotationKey,
    Path directory,
    String owner,
    Map<String, List<DeviceNode>> nodes) {
  /** Withheld members are in it too: the pod that holds one needs it to restart a container. */
  static CdiPlan of(
      SriovPool pool, Path directory, List<Member> members, Scan scan, PoolBuilder builder) {
    CdiKind kind = CdiKind.of(pool.name().domain(), pool.settings().type().cdiClass());
    Map<String, List<DeviceNode>> nodes = new TreeMap<>();
    for (Member member : members) {
      nodes.put(member.device().id(), DeviceAccess.nodes(scan.host(), member));
    }
    String annotationKey = kind.chooseAnnotationKey(pool, scan, builder);
    return new CdiPlan(kind, annotationKey, directory, pool.name().name(), nodes);
  }

  Optional<NodeFile> spec() {
    return kind.spec(directory, owner, nodes);
  }

  ContainerAllocation answer(String id, DeviceAccess access) {
    return kind.answer(annotationKey, access.nodes().isEmpty() ? List.of() : List.of(id));
  }

  /** The spec as it must be now, if a path of these devices has changed since the scan. */
  Optional<NodeFile> changedSpec(Map<String, DeviceAccess> accessById) {
    Map<String, List<DeviceNode>> current = new TreeMap<>(nodes);
    accessById.forEach((id, access) -> current.put(id, access.nodes()));
    return current.equals(nodes) ? Optional.empty() : kind.spec(directory, owner, current);
  }
}
