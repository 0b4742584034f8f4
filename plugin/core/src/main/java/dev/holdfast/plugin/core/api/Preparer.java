package dev.holdfast.plugin.core.api;

import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PluginStatus;
import java.util.List;
import java.util.Map;

/** For a plugin that must change or check the node before its lists go to the kubelet. */
public interface Preparer extends AutoCloseable {
  /**
   * What is wrong on the node. An obstacle, or a missing mount, keeps a new pod from taking over.
   *
   * @param allocateObstacles by resource, why Allocate would fail
   */
  record Result(List<NodeFault> faults, Map<String, String> allocateObstacles) {
    public static final Result READY = new Result(List.of(), Map.of());
  }

  static NodeFault fault(NodeFault.Kind kind, String detail) {
    return NodeFault.newBuilder().setKind(kind).setDetail(detail).build();
  }

  /**
   * It is called after each scan. A pod that is not {@code serving} must leave the node as it is.
   */
  Result prepare(Snapshot snapshot, boolean serving);

  /** Adds to the status that the watchdog reads. It runs on the event loop, and must not block. */
  default void describe(PluginStatus.Builder status) {}

  @Override
  default void close() {}
}
