package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Grant;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the kubelet has stored for one container and resource, init containers included.
 *
 * @param nodes the device nodes of the answer
 * @param named the hardware that the answer's variables and CDI names give
 */
public record Held(
    String podUid,
    String container,
    String resource,
    List<String> ids,
    List<DeviceNode> nodes,
    List<Grant> named) {
  /** Names the container among those that hold one resource. It is stored. */
  String key() {
    return podUid + "/" + container;
  }

  boolean isOf(ResourceName pool) {
    return resource.equals(pool.toString());
  }

  /** Whether this container was given one of those devices. */
  public boolean hasAny(String otherResource, List<String> otherIds) {
    return resource.equals(otherResource) && !Collections.disjoint(ids, otherIds);
  }

  /** Whether an SR-IOV pool gave the answer, so that its IDs are PCI functions. */
  boolean hasFunctions() {
    return named.stream().anyMatch(grant -> grant.kind().isFunction());
  }

  /** The hardware that the answer names for as long as the pod lives. */
  Stream<String> hardware() {
    return Stream.concat(
            nodes.stream().map(DeviceNode::hostPath),
            named.stream()
                .filter(grant -> grant.kind() != Grant.Kind.SHARED_CPU)
                .flatMap(grant -> grant.hardware().stream()))
        .filter(name -> !Grant.isControlNode(name))
        .distinct();
  }
}
