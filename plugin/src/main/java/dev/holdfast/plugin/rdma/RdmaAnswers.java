package dev.holdfast.plugin.rdma;

import dev.holdfast.plugin.cdi.CdiKind;
import dev.holdfast.plugin.pool.Answer;
import dev.holdfast.plugin.pool.Answer.DeviceNode;
import dev.holdfast.plugin.pool.PoolBuilder;
import dev.holdfast.plugin.pool.Preparation;
import dev.holdfast.plugin.pool.Scan;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** What every ticket of a shared pool grants: device nodes, or their CDI names. */
final class RdmaAnswers {
  /** The replaced plugin uses this kind whatever the resource's prefix. */
  private static final CdiKind KIND = new CdiKind("nvidia.com", "net-rdma");

  private RdmaAnswers() {}

  static Answer nodes(Collection<Adapter> adapters) {
    return Answer.EMPTY.withDevices(
        adapters.stream().flatMap(adapter -> nodes(adapter, "rwm").stream()).toList());
  }

  /** A spec per adapter, so that one which is in two pools is still defined once. */
  static Answer cdi(
      Collection<Adapter> adapters, Path folder, RdmaPool definition, Scan scan, PoolBuilder pool) {
    for (Adapter adapter : adapters) {
      KIND.spec(folder, adapter.name(), Map.of(adapter.name(), nodes(adapter, "rw")))
          .ifPresent(spec -> pool.prepare(new Preparation.CdiSpec(spec)));
    }
    return KIND.answer(
        KIND.annotationKey(definition, scan), adapters.stream().map(Adapter::name).toList());
  }

  private static List<DeviceNode> nodes(Adapter adapter, String permissions) {
    return adapter.nodes().stream().map(path -> DeviceNode.at(path, permissions)).toList();
  }
}
