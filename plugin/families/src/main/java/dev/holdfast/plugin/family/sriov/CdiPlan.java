package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.family.CdiKind;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.sriov.Selector.Member;
import java.nio.file.Path;
import java.util.ArrayList;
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

  /** If a path has changed since the scan, the answer brings the spec up to date. */
  ContainerAllocation answer(Map<String, DeviceAccess> accessById) {
    Map<String, List<DeviceNode>> current = new TreeMap<>(nodes);
    List<String> named = new ArrayList<>();
    accessById.forEach((id, access) -> {
      current.put(id, access.nodes());
      if (!access.nodes().isEmpty()) {
        named.add(id);
      }
    });
    ContainerAllocation answer = kind.answer(annotationKey, named);
    return current.equals(nodes)
        ? answer
        : answer.withFiles(kind.spec(directory, owner, current).stream().toList());
  }
}
