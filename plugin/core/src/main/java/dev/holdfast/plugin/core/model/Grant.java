package dev.holdfast.plugin.core.model;

import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Hardware that a pool gives to containers.
 *
 * @param name how messages call it, such as a VF's address, "CPU 4" or a generic device's path
 * @param ids the devices that give it; none if every device of the pool does
 * @param hardware PCI functions by their addresses, CPUs as {@link #cpu} names them, and device
 *     nodes by their paths on the host
 */
public record Grant(String name, Kind kind, List<String> ids, List<String> hardware) {
  /** What it is, which decides who else may have it. */
  public enum Kind {
    /** A VF or subfunction, for one container. Pools of the kinds NODES and SHARED leave it out. */
    VF,
    /** Any other PCI function, for one container. */
    FUNCTION,
    /** CPUs for one container. */
    CPUS,
    /** Device nodes that come with one ID. They are exclusive, unless another grant shares them. */
    NODES,
    /** Nodes, or an adapter, for many containers. */
    SHARED,
    /** A CPU for many containers. Pinning moves them off it when it leaves their pool. */
    SHARED_CPU;

    public boolean isFunction() {
      return this == VF || this == FUNCTION;
    }

    public boolean isCpu() {
      return this == CPUS || this == SHARED_CPU;
    }

    public boolean isShared() {
      return this == SHARED || this == SHARED_CPU;
    }

    /** Whether the nodes belong to a function that the grant does not own. */
    public boolean borrowsFunction() {
      return this == NODES || this == SHARED;
    }
  }

  /** It is stored on nodes, so it must not change. */
  public static final String CPU_PREFIX = "CPU ";

  /** These lead to a driver and to no one device, so any number of containers may have them. */
  private static final Set<String> CONTROL_NODES =
      Set.of(
          "/dev/null",
          "/dev/zero",
          "/dev/full",
          "/dev/random",
          "/dev/urandom",
          "/dev/vfio/vfio",
          "/dev/iommu",
          "/dev/infiniband/rdma_cm",
          "/dev/vhost-net",
          "/dev/vhost-vsock",
          "/dev/net/tun",
          "/dev/kvm",
          "/dev/fuse",
          "/dev/kfd",
          "/dev/nvidiactl",
          "/dev/nvidia-uvm",
          "/dev/nvidia-uvm-tools",
          "/dev/nvidia-modeset",
          "/dev/snd/seq",
          "/dev/snd/timer");

  public Grant {
    ids = List.copyOf(ids);
    hardware = List.copyOf(hardware);
  }

  public static String cpu(int number) {
    return CPU_PREFIX + number;
  }

  public static boolean isControlNode(String hardware) {
    return CONTROL_NODES.contains(hardware);
  }

  public boolean isPoolWide() {
    return ids.isEmpty();
  }

  /** Whether a container with these IDs of the pool gets it. */
  public boolean comesWith(List<String> someIds) {
    return isPoolWide() || !Collections.disjoint(ids, someIds);
  }
}
