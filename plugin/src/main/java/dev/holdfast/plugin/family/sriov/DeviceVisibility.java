package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What the host's namespaces show of a device.
 *
 * @param rdmaCapable also true where a pod has the RDMA device and left traces of it behind
 */
record DeviceVisibility(List<String> interfaces, List<String> rdmaDevices, boolean rdmaCapable) {
  private static final DeviceVisibility NONE = new DeviceVisibility(List.of(), List.of(), false);
  private static final Pattern RDMA_CHILD = Pattern.compile("[^.]+\\.(rdma|roce|iwarp)\\.[0-9]+");

  static DeviceVisibility of(HostView host, Candidate device) {
    return device.usesVfio() || device.usesUio()
        ? NONE
        : host.read(new Read(device.path())).orElse(NONE);
  }

  /** Whether a pod seems to have taken the device's interface or RDMA device. */
  static boolean isAway(HostView host, Candidate device) {
    DeviceVisibility seen = of(host, device);
    return !device.usesVfio()
        && !device.usesUio()
        && (seen.interfaces.isEmpty() || (seen.rdmaCapable && seen.rdmaDevices.isEmpty()));
  }

  private record Read(String subject) implements HostRead<DeviceVisibility> {
    @Override
    public boolean isAnnounced() {
      return true;
    }

    @Override
    public DeviceVisibility read(HostFiles files) throws IOException {
      List<String> interfaces = files.names(subject + "/net");
      List<String> rdmaDevices = files.names(subject + "/infiniband");
      // Character devices and auxiliary children belong to no namespace, so they stay in sight.
      boolean capable =
          !rdmaDevices.isEmpty()
              || !files.names(subject + "/infiniband_verbs").isEmpty()
              || (interfaces.isEmpty()
                  && files.names(subject).stream().anyMatch(RDMA_CHILD.asMatchPredicate()));
      return new DeviceVisibility(interfaces, rdmaDevices, capable);
    }
  }
}
