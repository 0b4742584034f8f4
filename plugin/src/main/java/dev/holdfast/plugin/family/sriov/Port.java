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
  static Port of(HostView host, PciIdentity id, List<String> interfaces) {
    if (interfaces.size() < 2) {
      return new Port(id, interfaces);
    }
    return new Port(id, host.read(new Uplink(id.path(), interfaces)).orElse(interfaces));
  }

  String address() {
    return id.address();
  }

  String label() {
    return names.isEmpty() ? id.address() : id.address() + " (" + Text.some(names, 2) + ")";
  }

  /** A port that the host cannot see counts as up. */
  boolean linkUp(HostView host) {
    return host.read(new LinkUp(id.path(), names)).orElse(true);
  }

  /** In switchdev mode the VFs' representors are interfaces of the PF too. */
  private record Uplink(String path, List<String> interfaces) implements HostRead<List<String>> {
    private static final Pattern PHYSICAL = Pattern.compile("p[0-9]+");

    @Override
    public String subject() {
      return "the interfaces of " + path;
    }

    @Override
    public boolean isConstant() {
      return true;
    }

    @Override
    public List<String> read(HostFiles files) {
      for (String name : interfaces) {
        String directory = path + "/net/" + name;
        if (!files.textIfReadable(directory + "/phys_switch_id").orElse("").isEmpty()
            && files.textIfReadable(directory + "/phys_port_name").stream()
                .allMatch(PHYSICAL.asMatchPredicate())) {
          return List.of(name);
        }
      }
      return interfaces;
    }
  }

  private record LinkUp(String path, List<String> names) implements HostRead<Boolean> {
    @Override
    public String subject() {
      return "the link state of " + path;
    }

    @Override
    public Boolean read(HostFiles files) throws IOException {
      boolean up = names.isEmpty();
      for (String name : names) {
        NetInterface link = NetInterface.read(files, path + "/net/" + name, name);
        // An InfiniBand port works without its IP interface.
        up |= link.linkUp() || link.linkType().equals("infiniband");
      }
      return up && RdmaDevice.under(files, path).stream().allMatch(RdmaDevice::portActive);
    }
  }
}
