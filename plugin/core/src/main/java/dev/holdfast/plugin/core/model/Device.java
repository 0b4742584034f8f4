package dev.holdfast.plugin.core.model;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** One ID that the kubelet can give to a container. */
public record Device(String id, boolean healthy, Attributes attributes) {
  /**
   * Where a device is in the machine. Of these the kubelet sees only the NUMA node.
   *
   * @param hidesNumaNode whether the config keeps the NUMA node from the kubelet
   * @param parentPort the PCI address of the PF, for a VF or a subfunction
   * @param core for an exclusive CPU, its physical core, named by the core's lowest online CPU
   * @param moreNumaNodes for another vendor's device that is on several
   */
  public record Attributes(
      OptionalInt numaNode,
      boolean hidesNumaNode,
      Optional<String> parentPort,
      OptionalInt core,
      List<Integer> moreNumaNodes) {
    /** Shared, so that the devices of a large pool take no memory for attributes. */
    public static final Attributes NONE =
        new Attributes(OptionalInt.empty(), false, Optional.empty(), OptionalInt.empty());

    public Attributes(
        OptionalInt numaNode,
        boolean hidesNumaNode,
        Optional<String> parentPort,
        OptionalInt core) {
      this(numaNode, hidesNumaNode, parentPort, core, List.of());
    }

    public static Attributes onNumaNodes(List<Integer> nodes) {
      return nodes.isEmpty()
          ? NONE
          : new Attributes(
              OptionalInt.of(nodes.getFirst()),
              false,
              Optional.empty(),
              OptionalInt.empty(),
              nodes.subList(1, nodes.size()));
    }
  }

  /** The NUMA node that the kubelet is told. */
  public OptionalInt numaNode() {
    return attributes.hidesNumaNode() ? OptionalInt.empty() : attributes.numaNode();
  }

  public Device unhealthy() {
    return new Device(id, false, attributes);
  }

  boolean isSameToKubelet(Device other) {
    return id.equals(other.id)
        && healthy == other.healthy
        && numaNode().equals(other.numaNode())
        && attributes.moreNumaNodes().equals(other.attributes.moreNumaNodes());
  }
}
