package dev.holdfast.plugin.host;

import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Gatherers;

/**
 * Finds the IOMMU groups that vfio refuses to open, because a host driver is bound to one of their
 * functions.
 */
public final class IommuGroups {
  public static final String DIRECTORY = "/sys/kernel/iommu_groups";

  /** The kernel lets these drivers share a group with vfio. */
  private static final Set<String> HARMLESS =
      Set.of("vfio-pci", "vfio-platform", "pci-stub", "pcieport");

  private static final String BRIDGE_CLASS = "0x0604";
  private static final int GROUPS_PER_READ = 128;
  private static final HostRead<List<String>, List<String>> BLOCKED =
      HostRead.announced(groups -> Text.some(groups, 1), IommuGroups::readBlocked);

  private IommuGroups() {}

  /** Each path is a group's directory in sysfs, or a function's link to it. */
  public static Optional<String> warning(HostView host, List<String> groups) {
    List<String> blocked =
        groups.stream()
            .gather(Gatherers.windowFixed(GROUPS_PER_READ))
            .flatMap(some -> host.read(BLOCKED, some).orElse(List.of()).stream())
            .distinct()
            .toList();
    return blocked.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "a container cannot open "
                + Text.some(blocked, 2)
                + "; bind every function of such a group to vfio-pci, or unbind it");
  }

  private static List<String> readBlocked(HostFiles files, List<String> groups) throws IOException {
    List<String> blocked = new ArrayList<>();
    for (String group : groups) {
      List<String> members = files.names(group + "/devices");
      List<String> blockers = new ArrayList<>();
      for (String member : members.size() > 1 ? members : List.<String>of()) {
        hostDriver(files, group + "/devices/" + member)
            .ifPresent(driver -> blockers.add(member + " on " + driver));
      }
      if (!blockers.isEmpty()) {
        String number = files.linkName(group).orElse(group.substring(group.lastIndexOf('/') + 1));
        blocked.add("IOMMU group " + number + " (it also has " + Text.some(blockers, 4) + ")");
      }
    }
    return blocked;
  }

  /** A vendor's variant of vfio-pci shows itself by the directory vfio-dev. */
  private static Optional<String> hostDriver(HostFiles files, String member) throws IOException {
    return files
        .linkName(member + "/driver")
        .filter(driver ->
            !HARMLESS.contains(driver)
                && !files.exists(member + "/vfio-dev")
                && !files.textIfReadable(member + "/class").orElse("").startsWith(BRIDGE_CLASS));
  }
}
