package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.PciIdentity;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** The node's PCI functions during one scan, sorted into candidates once for all pools. */
final class PciInventory {
  private static final String ACCELERATOR_CLASS = "12";

  private final HostView host;
  private final List<PciIdentity> functions;
  private final Map<DeviceType, Candidates> byType = new EnumMap<>(DeviceType.class);

  private PciInventory(HostView host) {
    this.host = host;
    this.functions = PciIdentity.all(host);
  }

  static Candidates candidates(HostView host, DeviceType type) {
    PciInventory bus = host.once(PciInventory.class, PciInventory::new);
    return bus.byType.computeIfAbsent(type, bus::find);
  }

  private Candidates find(DeviceType type) {
    List<PciIdentity> ofClass =
        functions.stream()
            .filter(id ->
                type == DeviceType.ACCELERATOR
                    ? id.classCode().startsWith(ACCELERATOR_CLASS)
                    : id.isNetwork())
            .toList();
    Map<String, Port> ports = new LinkedHashMap<>();
    Map<String, VfLayout.Vf> vfs = new HashMap<>();
    Map<String, Port> portOfVf = new HashMap<>();
    List<Candidate> found = new ArrayList<>();
    // A PF's address is below its VFs', so a VF is known by the time its turn comes.
    for (PciIdentity id : ofClass) {
      VfLayout.Vf vf = vfs.get(id.address());
      Port parent = portOfVf.get(id.address());
      if (vf != null && parent != null) {
        if (type != DeviceType.AUXILIARY) {
          found.add(
              new Candidate(id.address(), id, vf.driver(), parent, OptionalInt.of(vf.index())));
        }
        continue;
      }
      VfLayout.of(host, id)
          .ifPresent(layout -> {
            Port port =
                layout
                    .physical()
                    .map(ports::get)
                    .orElseGet(() -> Port.of(host, id, layout.interfaces()));
            ports.putIfAbsent(port.id().address(), port);
            for (VfLayout.Vf child : layout.vfs()) {
              vfs.put(child.address(), child);
              portOfVf.put(child.address(), port);
            }
            found.addAll(candidatesOf(id, layout, port, type));
          });
    }
    return new Candidates(host, found, List.copyOf(ports.values()));
  }

  private List<Candidate> candidatesOf(
      PciIdentity id, VfLayout layout, Port port, DeviceType type) {
    return switch (type) {
      case NET -> layout.vfs().isEmpty() ? itself(id, layout, port) : List.of();
      case ACCELERATOR -> itself(id, layout, port);
      case AUXILIARY -> subfunctions(id, layout, port);
    };
  }

  private static List<Candidate> itself(PciIdentity id, VfLayout layout, Port port) {
    return List.of(new Candidate(id.address(), id, layout.driver(), port, OptionalInt.empty()));
  }

  private List<Candidate> subfunctions(PciIdentity id, VfLayout layout, Port port) {
    if (layout.subfunctions().isEmpty() || port.names().isEmpty()) {
      return List.of();
    }
    return host
        .read(new Subfunctions(id.path(), layout.subfunctions()))
        .orElse(Map.of())
        .entrySet()
        .stream()
        .map(entry ->
            new Candidate(
                entry.getKey(), id, layout.driver(), port, OptionalInt.of(entry.getValue())))
        .toList();
  }
}
