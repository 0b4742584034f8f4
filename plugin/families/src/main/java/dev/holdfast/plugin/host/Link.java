package dev.holdfast.plugin.host;

import dev.holdfast.plugin.core.model.PortState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * The state of a port's links. An Ethernet link goes by its interface's carrier. An InfiniBand link
 * goes by its RDMA port, since it works without an interface.
 *
 * @param name the interface, or else the RDMA device; empty if there is neither
 * @param up how many links are up; most functions have one
 * @param visible false if the host has no link to look at, as while a pod has the interface
 * @param losses the kernel's count of lost carriers
 * @param setup the interfaces and the number of VFs
 */
public record Link(String name, int up, boolean visible, long losses, String setup) {
  /** For a function that has no link, or that cannot be read. It counts as up. */
  public static final Link NONE = new Link("", 1, false, 0, "");

  private static final HostRead<Source, Layout> LAYOUT =
      HostRead.announced(source -> "the ports of " + source.device(), Link::readLayout);
  private static final HostRead<Layout, Link> STATE =
      HostRead.polled(layout -> "the link state of " + layout.source().device(), Link::readState);

  /**
   * A PCI function's directory, or that of a software device with the interface that carries it.
   */
  private record Source(String device, Optional<String> carrier) {}

  /**
   * The directories to poll. They are looked up apart from the state, so that each poll reads only
   * a few files.
   */
  private record Layout(
      Source source,
      Optional<String> physical,
      List<String> ethernet,
      List<String> ipoib,
      List<String> rdmaPorts,
      List<String> infiniBandPorts,
      String name,
      long vfs) {}

  public static Link of(HostView host, PciIdentity function) {
    return read(host, new Source(function.path(), Optional.empty()));
  }

  public static Link ofSoftware(HostView host, String rdmaDevice, String interfaceName) {
    String device = "/sys/devices/virtual/infiniband/" + rdmaDevice;
    return read(host, new Source(device, Optional.of("/sys/class/net/" + interfaceName)));
  }

  /** For a VF this is its PF's link, because the VF's own also changes with what pods do. */
  public static Link ofCable(HostView host, PciIdentity function) {
    return host.read(LAYOUT, new Source(function.path(), Optional.empty()))
        .flatMap(Layout::physical)
        .map(pf -> read(host, new Source(PciIdentity.DEVICES + "/" + pf, Optional.empty())))
        .orElseGet(() -> of(host, function));
  }

  /** What the watchdog is told of the port at this address. */
  public PortState report(String address, String interfaceName, List<String> ids) {
    OptionalInt links = visible ? OptionalInt.of(up) : OptionalInt.empty();
    return new PortState(address, interfaceName, ids, links, losses, setup, false);
  }

  private static Link read(HostView host, Source source) {
    return host.read(LAYOUT, source).flatMap(layout -> host.read(STATE, layout)).orElse(NONE);
  }

  private static Layout readLayout(HostFiles files, Source source) throws IOException {
    String path = source.device();
    List<String> interfaces = new ArrayList<>(source.carrier().stream().toList());
    List<String> devices = new ArrayList<>(source.carrier().map(_ -> path).stream().toList());
    if (source.carrier().isEmpty()) {
      String net = NetInterface.directory(files, path);
      NetInterface.uplinks(files, path).forEach(name -> interfaces.add(net + "/" + name));
      files.names(path + "/infiniband").forEach(name -> devices.add(path + "/infiniband/" + name));
    }
    List<String> ports = new ArrayList<>();
    for (String device : devices) {
      files.names(device + "/ports").forEach(port -> ports.add(device + "/ports/" + port));
    }
    List<String> ipoib = having(files, interfaces, "type", "32");
    return new Layout(
        source,
        files.linkName(path + "/physfn"),
        interfaces.stream().filter(each -> !ipoib.contains(each)).toList(),
        // The others are partitions of the same port.
        ipoib.stream().limit(1).toList(),
        ports,
        having(files, ports, "link_layer", "InfiniBand"),
        Stream.concat(interfaces.stream(), devices.stream())
            .findFirst()
            .map(each -> each.substring(each.lastIndexOf('/') + 1))
            .orElse(""),
        files.names(path).stream().filter(name -> name.startsWith("virtfn")).count());
  }

  private static List<String> having(
      HostFiles files, List<String> directories, String attribute, String value) {
    return directories.stream()
        .filter(each -> files.textIfReadable(each + "/" + attribute).equals(Optional.of(value)))
        .toList();
  }

  private static Link readState(HostFiles files, Layout layout) {
    List<String> active =
        layout.rdmaPorts().stream()
            .filter(
                port -> files.textIfReadable(port + "/state").orElse("ACTIVE").contains("ACTIVE"))
            .toList();
    boolean visible = !layout.ethernet().isEmpty() || !layout.infiniBandPorts().isEmpty();
    long up =
        layout.ethernet().stream().filter(each -> NetInterface.hasCarrier(files, each)).count()
            + layout.infiniBandPorts().stream().filter(active::contains).count();
    if (active.isEmpty() && !layout.rdmaPorts().isEmpty()) {
      up = 0;
    } else if (!visible) {
      up = 1;
    }
    return new Link(
        layout.name(),
        (int) up,
        visible,
        Stream.concat(layout.ethernet().stream(), layout.ipoib().stream())
            .mapToLong(each -> files.number(each + "/carrier_down_count").orElse(0))
            .sum(),
        layout.name() + " " + layout.vfs());
  }
}
