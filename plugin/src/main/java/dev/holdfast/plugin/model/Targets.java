package dev.holdfast.plugin.model;

import java.util.List;
import java.util.Map;
import java.util.Set;

/** Where some of the names in grants and answers lead on the host, as of one scan. */
public record Targets(Map<String, Target> byName) {
  public static final Targets NONE = new Targets(Map.of());

  /**
   * Where one name leads.
   *
   * @param node the one name of a device node that has several. Links are followed, and every vfio
   *     node of an IOMMU group is called /dev/vfio/GROUP
   * @param devices what is behind it: PCI addresses, a USB device's IDs and serial, or the numbers
   *     of a CPU's threads. Empty if the host does not tell
   * @param exists false only if it is known to be gone
   */
  public record Target(String node, Set<String> devices, boolean exists) {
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
