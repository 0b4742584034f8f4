package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.NetInterface;
import dev.holdfast.plugin.host.PciIdentity;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/** Reads the values that selectors compare with. Each is read only when some pool asks for it. */
final class DeviceAttributes {
  private static final Pattern RDMA_CHILD = Pattern.compile("[^.]+\\.(rdma|roce|iwarp)\\.[0-9]+");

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
      case ACPI_INDEXES -> attribute(host, device.path() + "/acpi_index", true).stream().toList();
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
    return host.read(new NumaNode(device.pci())).orElse(OptionalInt.empty());
  }

  static boolean hasVhostNet(HostView host) {
    return host.read(new VhostNet()).orElse(false);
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
        : host.read(new ReadVisible(device.path())).orElse(Visible.NOTHING);
  }

  private static Optional<String> linkType(HostView host, Candidate device) {
    return firstOf(device.path() + "/net/", visible(host, device).interfaces())
        .or(() -> firstOf(device.port().id().path() + "/net/", device.port().names()))
        .flatMap(directory -> attribute(host, directory + "/type", true))
        .map(NetInterface::linkTypeOf)
        .filter(type -> !type.isEmpty());
  }

  private static Optional<String> pKey(HostView host, Candidate device) {
    return linkType(host, device)
        .filter("infiniband"::equals)
        .flatMap(_ -> firstOf(device.path() + "/infiniband/", visible(host, device).rdmaDevices()))
        .flatMap(directory -> attribute(host, directory + "/ports/1/pkeys/0", false));
  }

  private static Optional<String> firstOf(String directory, List<String> names) {
    return names.stream().findFirst().map(name -> directory + name);
  }

  private static Optional<String> attribute(HostView host, String path, boolean constant) {
    return host.read(new Attribute(path, constant)).filter(text -> !text.isEmpty());
  }

  private record Attribute(String subject, boolean isConstant) implements HostRead<String> {
    @Override
    public String read(HostFiles files) throws IOException {
      return files.text(subject).orElse("");
    }
  }

  private record NumaNode(PciIdentity id) implements HostRead<OptionalInt> {
    @Override
    public String subject() {
      return "the NUMA node of " + id.address();
    }

    @Override
    public boolean isConstant() {
      return true;
    }

    @Override
    public OptionalInt read(HostFiles files) {
      return files.number(id.path() + "/numa_node");
    }
  }

  private record VhostNet() implements HostRead<Boolean> {
    @Override
    public String subject() {
      return "the vhost-net device";
    }

    @Override
    public Boolean read(HostFiles files) {
      return DeviceAccess.hasVhostNet(files);
    }
  }

  private record ReadVisible(String subject) implements HostRead<Visible> {
    @Override
    public boolean isAnnounced() {
      return true;
    }

    @Override
    public Visible read(HostFiles files) throws IOException {
      List<String> interfaces = files.names(subject + "/net");
      List<String> rdmaDevices = files.names(subject + "/infiniband");
      // Character devices and auxiliary children belong to no namespace, so they stay visible.
      boolean capable =
          !rdmaDevices.isEmpty()
              || !files.names(subject + "/infiniband_verbs").isEmpty()
              || (interfaces.isEmpty()
                  && files.names(subject).stream().anyMatch(RDMA_CHILD.asMatchPredicate()));
      return new Visible(interfaces, rdmaDevices, capable);
    }
  }
}
