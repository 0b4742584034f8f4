package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.NetInterface;
import dev.holdfast.plugin.host.PciIdentity;
import dev.holdfast.plugin.host.RdmaDevice;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A PCI function that is not a VF.
 *
 * @param names its interfaces; in switchdev mode only the uplink, and none while a pod has them
 */
record Port(PciIdentity id, List<String> names) {
  private static final Pattern PHYSICAL = Pattern.compile("p[0-9]+");
  private static final HostRead<Port, List<String>> UPLINK =
      HostRead.constant(port -> "the interfaces of " + port.id().path(), Port::readUplink);
  private static final HostRead<Port, Boolean> LINK_UP =
      HostRead.polled(port -> "the link state of " + port.id().path(), Port::readLinkUp);

  static Port of(HostView host, PciIdentity id, List<String> interfaces) {
    Port port = new Port(id, interfaces);
    return interfaces.size() < 2 ? port : new Port(id, host.read(UPLINK, port).orElse(interfaces));
  }

  String address() {
    return id.address();
  }

  String label() {
    return names.isEmpty() ? id.address() : id.address() + " (" + Text.some(names, 2) + ")";
  }

  /** A port that the host cannot see counts as up. */
  boolean linkUp(HostView host) {
    return host.read(LINK_UP, this).orElse(true);
  }

  /** In switchdev mode the VFs' representors are interfaces of the PF too. */
  private static List<String> readUplink(HostFiles files, Port port) throws IOException {
    for (String name : port.names()) {
      String directory = NetInterface.directory(files, port.id().path()) + "/" + name;
      if (!files.textIfReadable(directory + "/phys_switch_id").orElse("").isEmpty()
          && files.textIfReadable(directory + "/phys_port_name").stream()
              .allMatch(PHYSICAL.asMatchPredicate())) {
        return List.of(name);
      }
    }
    return port.names();
  }

  private static boolean readLinkUp(HostFiles files, Port port) throws IOException {
    String path = port.id().path();
    boolean up = port.names().isEmpty();
    for (String name : port.names()) {
      NetInterface link =
          NetInterface.read(files, NetInterface.directory(files, path) + "/" + name, name);
      // An InfiniBand port works without its IP interface.
      up |= link.linkUp() || link.linkType().equals("infiniband");
    }
    return up && RdmaDevice.under(files, path).stream().allMatch(RdmaDevice::portActive);
  }
}
