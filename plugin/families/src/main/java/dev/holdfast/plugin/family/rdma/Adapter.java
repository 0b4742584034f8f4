package dev.holdfast.plugin.family.rdma;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.Link;
import dev.holdfast.plugin.host.NetInterface;
import dev.holdfast.plugin.host.PciFunction;
import dev.holdfast.plugin.host.PciIdentity;
import dev.holdfast.plugin.host.RdmaDevice;
import dev.holdfast.plugin.host.RdmaSubsystem;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A candidate for a shared RDMA pool.
 *
 * @param name the PCI address, or the name of a software device
 * @param key stays the same when an interface is renamed
 * @param pci empty for a software device
 */
record Adapter(
    String name,
    String key,
    Optional<PciIdentity> pci,
    String driver,
    List<NetInterface> interfaces,
    List<RdmaDevice> rdmaDevices) {
  // Some InfiniBand adapters call themselves serial bus controllers.
  private static final String INFINIBAND_CLASS = "0c06";

  private record All(List<Adapter> adapters) {}

  /** Returns the PCI functions in address order, and then the software devices. */
  static List<Adapter> all(HostView host) {
    return host.once(All.class, Adapter::readAll).adapters();
  }

  private static All readAll(HostView host) {
    List<Adapter> adapters = new ArrayList<>();
    PciFunction.all(host, id -> id.isNetwork() || id.classCode().startsWith(INFINIBAND_CLASS))
        .forEach(function -> adapters.add(of(function)));
    RdmaSubsystem.of(host).software().forEach(device -> adapters.add(of(device)));
    return new All(List.copyOf(adapters));
  }

  private static Adapter of(PciFunction function) {
    return new Adapter(
        function.address(),
        function.id().key(),
        Optional.of(function.id()),
        function.driver().orElse(""),
        function.interfaces(),
        function.rdmaDevices());
  }

  private static Adapter of(RdmaSubsystem.SoftwareDevice software) {
    String name = software.device().name();
    return new Adapter(
        name, name, Optional.empty(), "", List.of(software.parent()), List.of(software.device()));
  }

  /** Its interfaces and the bonds that they are in. */
  List<String> interfaceNames() {
    return Stream.concat(interfaces.stream().map(NetInterface::name), bonds().stream()).toList();
  }

  /** The RDMA device tells while there is no interface, as when a pod has it in its namespace. */
  List<String> linkTypes() {
    return interfaces.isEmpty()
        ? rdmaDevices.stream().map(device -> device.infiniBand() ? "infiniband" : "ether").toList()
        : interfaces.stream().map(NetInterface::linkType).toList();
  }

  /** An InfiniBand port has no interface until the module ib_ipoib is loaded. */
  boolean lacksIpoib() {
    return interfaces.isEmpty() && rdmaDevices.stream().anyMatch(RdmaDevice::infiniBand);
  }

  List<String> bonds() {
    return interfaces.stream().flatMap(link -> link.bond().stream()).toList();
  }

  List<String> nodes() {
    return Stream.concat(
            rdmaDevices.stream().flatMap(device -> device.nodes().stream()),
            Stream.of(RdmaDevice.CONNECTION_MANAGER))
        .toList();
  }

  Link link(HostView host) {
    return pci.map(id -> Link.of(host, id))
        .orElseGet(() -> Link.ofSoftware(host, name, interfaces.getFirst().name()));
  }

  PortState port(HostView host) {
    String shown =
        Stream.concat(
                interfaces.stream().map(NetInterface::name),
                rdmaDevices.stream().map(RdmaDevice::name))
            .findFirst()
            .orElse("");
    Link link = pci.map(id -> Link.ofCable(host, id)).orElseGet(() -> link(host));
    return link.report(name, interfaces.size() > 1 ? link.name() : shown, List.of());
  }

  /** Why a pod could not use it, and what to do. */
  Optional<String> defect() {
    if (pci.isPresent() && driver.isEmpty()) {
      return Optional.of("no driver is bound to it");
    }
    if (rdmaDevices.isEmpty()) {
      return Optional.of("it has no RDMA device; load its RDMA driver, such as mlx5_ib or irdma");
    }
    if (lacks("uverbs")) {
      return Optional.of("it has no uverbs node; load the module ib_uverbs");
    }
    return lacks("umad") && rdmaDevices.stream().anyMatch(RdmaDevice::awaitsUmad)
        ? Optional.of("it has no umad node; load the module ib_umad")
        : Optional.empty();
  }

  String label() {
    List<String> names =
        Stream.concat(
                interfaces.stream().map(NetInterface::name),
                rdmaDevices.stream().map(RdmaDevice::name))
            .filter(other -> !other.equals(name))
            .toList();
    return names.isEmpty() ? name : name + " (" + Text.some(names, 4) + ")";
  }

  private boolean lacks(String kind) {
    return rdmaDevices.stream().allMatch(device -> device.node(kind).isEmpty());
  }
}
