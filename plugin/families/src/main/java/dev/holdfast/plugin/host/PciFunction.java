package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A PCI function's current state.
 *
 * @param interfaces sorted; none under vfio, or while a pod has the interface in its namespace
 */
public record PciFunction(
    PciIdentity id,
    Optional<String> driver,
    List<NetInterface> interfaces,
    List<RdmaDevice> rdmaDevices) {
  private static final HostRead<PciIdentity, PciFunction> STATE =
      HostRead.announced(id -> "the PCI function " + id.address(), PciFunction::read);

  /**
   * The readable functions that are wanted, in address order. Others cost no read after the first
   * scan.
   */
  public static List<PciFunction> all(HostView host, Predicate<PciIdentity> wanted) {
    return PciIdentity.all(host).stream()
        .filter(wanted)
        .flatMap(id -> host.read(STATE, id).stream())
        .toList();
  }

  public String address() {
    return id.address();
  }

  private static PciFunction read(HostFiles files, PciIdentity id) throws IOException {
    String path = id.path();
    return new PciFunction(
        id,
        files.linkName(path + "/driver"),
        NetInterface.under(files, path),
        RdmaDevice.under(files, path));
  }
}
