package dev.holdfast.plugin.core.model;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Where some of the names in grants and answers lead on the host, as of one scan.
 *
 * @param bootId changes at each reboot, which ends every container
 */
public record Targets(Map<String, Target> byName, String bootId) {
  public static final Targets NONE = new Targets(Map.of(), "");

  /**
   * Where one name leads.
   *
   * @param nodes the device nodes that a container gets for it, each by one fixed name. Links are
   *     followed, a directory stands for its nodes, and an IOMMU group is /dev/vfio/GROUP
   * @param devices what is behind it: PCI addresses, the names of a USB device, or the numbers of a
   *     CPU's threads. Empty if the host does not tell
   * @param usbNode the node under /dev/bus/usb that gives the whole device to which it belongs
   * @param exists false only if it is known to be gone
   */
  public record Target(
      List<String> nodes, Set<String> devices, Optional<String> usbNode, boolean exists) {
    public Target(String node, Set<String> devices, boolean exists) {
      this(List.of(node), devices, Optional.empty(), exists);
    }

    public static Target unknown(String name) {
      return new Target(name, Set.of(), true);
    }
  }

  /** Reads the host. It may leave out the names of which nothing is known. */
  public interface Lookup {
    Targets find(List<String> names);
  }

  public Target of(String name) {
    Target found = byName.get(name);
    return found == null ? Target.unknown(name) : found;
  }
}
