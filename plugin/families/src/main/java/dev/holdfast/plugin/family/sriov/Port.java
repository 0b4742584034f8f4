package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.NetInterface;
import dev.holdfast.plugin.host.PciIdentity;
import java.util.List;

/**
 * A PCI function that is not a VF.
 *
 * @param names its interfaces; in switchdev mode only the uplink, and none while a pod has them
 */
record Port(PciIdentity id, List<String> names) {
  private static final HostRead<Port, List<String>> UPLINK =
      HostRead.constant(
          port -> "the interfaces of " + port.id().path(),
          (files, port) -> NetInterface.uplinks(files, port.id().path()));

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
}
