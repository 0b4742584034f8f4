package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.NetInterface;
import dev.holdfast.plugin.host.PciIdentity;
import dev.holdfast.plugin.host.RdmaDevice;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the values that selectors compare with. Each is read only when some pool asks for it. */
final class DeviceAttributes {
  private static final Pattern RDMA_CHILD = Pattern.compile("[^.]+\\.(rdma|roce|iwarp)\\.[0-9]+");
  private static final HostRead<String, String> ATTRIBUTE =
      HostRead.polled(path -> path, (files, path) -> files.text(path).orElse(""));
  private static final HostRead<String, String> CONSTANT =
      HostRead.constant(ATTRIBUTE.subject(), ATTRIBUTE.reader());
  private static final HostRead<PciIdentity, OptionalInt> NUMA_NODE =
      HostRead.constant(
          id -> "the NUMA node of " + id.address(),
          (files, id) -> files.number(id.path() + "/numa_node"));
  private static final HostRead<String, Boolean> VHOST_NET =
      HostRead.polled(_ -> "the vhost-net device", (files, _) -> DeviceAccess.hasVhostNet(files));
  private static final HostRead<String, Visible> VISIBLE =
      HostRead.announced(path -> path, DeviceAttributes::readVisible);
  private static final HostRead<String, String> LINK_TYPE =
      HostRead.announced(path -> "the link type of " + path, DeviceAttributes::readLinkType);

  /**
   * What the host's namespaces show of a device.
   *
   * @param rdmaCapable also true if a pod has the RDMA device, and the host shows traces of it
   */
  private record Visible(List<String> interfaces, List<String> rdmaDevices, boolean rdmaCapable) {
    static final Visible NOTHING = new Visible(List.of(), List.of(), false);
  }

  private DeviceAttributes() {}

  /** Empty if the device has no such value, or the host cannot see it. */
  static List<String> values(HostView host, SelectorKey key, Candidate device) {
    return switch (key) {
      case VENDORS -> List.of(device.pci().vendor());
      case DEVICES -> List.of(device.pci().device());
      case DRIVERS -> List.of(device.driver());
      case PCI_ADDRESSES -> List.of(device.id());
      case PF_NAMES -> device.hasParent() ? device.port().names() : List.of();
      case ROOT_DEVICES -> device.hasParent() ? List.of(device.port().address()) : List.of();
      case AUX_TYPES -> List.of(VfLayout.SUBFUNCTION_TYPE);
      case ACPI_INDEXES ->
          attribute(host, device.path() + "/acpi_index", CONSTANT).stream().toList();
      case VDPA_TYPE -> Vdpa.of(host, device.id()).map(Vdpa::type).stream().toList();
      case IS_RDMA -> visible(host, device).rdmaCapable() ? List.of("true") : List.of();
      case LINK_TYPES -> linkType(host, device).stream().toList();
      case P_KEYS -> pKey(host, device).stream().toList();
      // The host's files do not hold it; see DdpTool.
      case DDP_PROFILES -> List.of();
    };
  }

  /** The kernel answers this from memory, without the driver, so the read does not block. */
  static OptionalInt numaNode(HostView host, Candidate device) {
    return host.read(NUMA_NODE, device.pci()).orElse(OptionalInt.empty());
  }

  static boolean hasVhostNet(HostView host) {
    return host.read(VHOST_NET).orElse(false);
  }

  /** Whether a pod seems to have moved the device's interface or RDMA device to its namespace. */
  static boolean isInPod(HostView host, Candidate device) {
    Visible visible = visible(host, device);
    return !device.usesVfio()
        && !device.usesUio()
        && (visible.interfaces.isEmpty() || (visible.rdmaCapable && visible.rdmaDevices.isEmpty()));
  }

  private static Visible visible(HostView host, Candidate device) {
    return device.usesVfio() || device.usesUio()
        ? Visible.NOTHING
        : host.read(VISIBLE, device.path()).orElse(Visible.NOTHING);
  }

  private static Optional<String> linkType(HostView host, Candidate device) {
    Stream<String> own =
        device.usesVfio() || device.usesUio() ? Stream.of() : Stream.of(device.path());
    return Stream.concat(own, Stream.of(device.port().id().path()))
        .flatMap(path -> host.read(LINK_TYPE, path).stream())
        .filter(type -> !type.isEmpty())
        .findFirst();
  }

  /** An InfiniBand port has no interface until the module ib_ipoib is loaded. */
  private static String readLinkType(HostFiles files, String path) throws IOException {
    String directory = NetInterface.directory(files, path);
    List<String> interfaces = files.names(directory);
    if (!interfaces.isEmpty()) {
      return NetInterface.linkTypeOf(
          files.text(directory + "/" + interfaces.getFirst() + "/type").orElse(""));
    }
    for (String name : files.names(path + "/infiniband")) {
      if (RdmaDevice.isInfiniBand(files, path + "/infiniband/" + name)) {
        return "infiniband";
      }
    }
    return "";
  }

  private static Optional<String> pKey(HostView host, Candidate device) {
    return linkType(host, device)
        .filter("infiniband"::equals)
        .flatMap(_ -> visible(host, device).rdmaDevices().stream().findFirst())
        .map(name -> device.path() + "/infiniband/" + name + "/ports/1/pkeys/0")
        .flatMap(path -> attribute(host, path, ATTRIBUTE));
  }

  private static Optional<String> attribute(
      HostView host, String path, HostRead<String, String> read) {
    return host.read(read, path).filter(text -> !text.isEmpty());
  }

  private static Visible readVisible(HostFiles files, String path) throws IOException {
    List<String> interfaces = files.names(NetInterface.directory(files, path));
    List<String> rdmaDevices = files.names(path + "/infiniband");
    // Character devices and auxiliary children belong to no namespace, so they stay visible.
    boolean capable =
        !rdmaDevices.isEmpty()
            || !files.names(path + "/infiniband_verbs").isEmpty()
            || (interfaces.isEmpty()
                && files.names(path).stream().anyMatch(RDMA_CHILD.asMatchPredicate()));
    return new Visible(interfaces, rdmaDevices, capable);
  }
}
