package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The state that all of the host's RDMA devices share.
 *
 * @param exclusive whether each device is visible in one network namespace only
 * @param software devices such as Soft-RoCE, which run on an interface and have no PCI function
 */
public record RdmaSubsystem(
    boolean exclusive, boolean hasConnectionManager, List<SoftwareDevice> software) {
  private static final String VIRTUAL = "/sys/devices/virtual";
  private static final HostRead<String, RdmaSubsystem> STATE =
      HostRead.polled(_ -> "the RDMA subsystem", (files, _) -> read(files));

  /** A software RDMA device and the interface that carries it. */
  public record SoftwareDevice(RdmaDevice device, NetInterface parent) {}

  public static RdmaSubsystem of(HostView host) {
    return host.read(STATE).orElse(new RdmaSubsystem(false, false, List.of()));
  }

  private static RdmaSubsystem read(HostFiles files) throws IOException {
    List<SoftwareDevice> software = new ArrayList<>();
    for (RdmaDevice device : RdmaDevice.under(files, VIRTUAL)) {
      Optional<String> parent =
          files.textIfReadable(VIRTUAL + "/infiniband/" + device.name() + "/parent");
      if (parent.isPresent()) {
        software.add(
            new SoftwareDevice(
                device, NetInterface.read(files, "/sys/class/net/" + parent.get(), parent.get())));
      }
    }
    boolean exclusive =
        files
            .textIfReadable("/sys/module/ib_core/parameters/netns_mode")
            .filter(mode -> mode.equals("N") || mode.equals("0"))
            .isPresent();
    return new RdmaSubsystem(
        exclusive, files.exists(RdmaDevice.CONNECTION_MANAGER), List.copyOf(software));
  }
}
