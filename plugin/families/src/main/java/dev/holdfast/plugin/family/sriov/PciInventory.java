package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.PciIdentity;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The node's candidates of one device type during one scan. They are found once for all pools, and
 * indexed so that a pool of one PF reads only that PF's VFs.
 */
final class PciInventory {

  private record ByType(Map<DeviceType, PciInventory> inventories) {}

  private record KnownVf(VfLayout.Vf link, Port parent) {}

  private final HostView host;
  private final DeviceType type;
  private final Map<String, KnownVf> vfs = new HashMap<>();
  private final Map<String, Port> ports = new LinkedHashMap<>();
  private final Map<String, Candidate> byId = new LinkedHashMap<>();
  private final Map<String, List<Candidate>> byParent = new HashMap<>();
  private final List<Candidate> driverless = new ArrayList<>();
  private final List<Candidate> parents = new ArrayList<>();
  private final Map<SelectorKey, Set<String>> values = new EnumMap<>(SelectorKey.class);

  static PciInventory of(HostView host, DeviceType type) {
    ByType cache = host.once(ByType.class, _ -> new ByType(new EnumMap<>(DeviceType.class)));
    return cache.inventories().computeIfAbsent(type, _ -> new PciInventory(host, type));
  }

  private PciInventory(HostView host, DeviceType type) {
    this.host = host;
    this.type = type;
    // A PF's address is below its VFs', so a VF is known by the time its turn comes.
    for (PciIdentity id : PciIdentity.all(host)) {
      if (type.takes(id)) {
        KnownVf vf = vfs.get(id.address());
        if (vf == null) {
          VfLayout.of(host, id).ifPresent(layout -> addFunction(id, layout));
        } else if (type != DeviceType.AUXILIARY) {
          OptionalInt index = OptionalInt.of(vf.link().index());
          add(new Candidate(id.address(), id, vf.link().driver(), vf.parent(), index));
        }
      }
    }
  }

  private void addFunction(PciIdentity id, VfLayout layout) {
    Port port =
        layout.physical().map(ports::get).orElseGet(() -> Port.of(host, id, layout.interfaces()));
    ports.putIfAbsent(port.address(), port);
    layout.vfs().forEach(vf -> vfs.put(vf.address(), new KnownVf(vf, port)));
    Candidate itself = new Candidate(id.address(), id, layout.driver(), port, OptionalInt.empty());
    if (type == DeviceType.AUXILIARY && !port.names().isEmpty()) {
      layout
          .subfunctionNumbers(host, id)
          .forEach((name, number) ->
              add(new Candidate(name, id, layout.driver(), port, OptionalInt.of(number))));
    }
    if (type == DeviceType.ACCELERATOR || (type == DeviceType.NET && layout.vfs().isEmpty())) {
      add(itself);
    } else {
      parents.add(itself);
    }
  }

  private void add(Candidate device) {
    if (device.driver().isEmpty()) {
      driverless.add(device);
      return;
    }
    byId.put(device.id(), device);
    if (device.hasParent()) {
      byParent.computeIfAbsent(device.port().address(), _ -> new ArrayList<>()).add(device);
    }
  }

  Collection<Candidate> all() {
    return byId.values();
  }

  Optional<Candidate> withId(String id) {
    return Optional.ofNullable(byId.get(id));
  }

  List<Candidate> childrenOf(String portAddress) {
    return byParent.getOrDefault(portAddress, List.of());
  }

  Optional<Port> portNamed(String name) {
    String wanted = name.toLowerCase(Locale.ROOT);
    return ports.values().stream()
        .filter(port ->
            port.names().stream().anyMatch(own -> own.toLowerCase(Locale.ROOT).equals(wanted)))
        .findFirst();
  }

  Optional<Port> portWithKey(String key) {
    return ports.values().stream().filter(port -> port.id().key().equals(key)).findFirst();
  }

  /** The functions that would be candidates if a driver were bound to them. */
  List<Candidate> driverless() {
    return driverless;
  }

  /**
   * The functions of the right class that are no candidates, because only their VFs or subfunctions
   * are.
   */
  List<Candidate> parents() {
    return parents;
  }

  /** The functions of other PCI classes. Their drivers are read only for this. */
  Stream<Candidate> ofOtherClasses(Predicate<PciIdentity> wanted) {
    return PciIdentity.all(host).stream()
        .filter(id -> !type.takes(id) && wanted.test(id))
        .flatMap(id ->
            VfLayout.of(host, id).stream()
                .map(layout ->
                    new Candidate(
                        id.address(),
                        id,
                        layout.driver(),
                        new Port(id, layout.interfaces()),
                        OptionalInt.empty())));
  }

  /** What the node has for a key, worked out once for all its empty pools. */
  Set<String> values(SelectorKey key) {
    return values.computeIfAbsent(
        key,
        _ ->
            all().stream()
                .flatMap(device -> DeviceAttributes.values(host, key, device).stream())
                .collect(Collectors.toCollection(TreeSet::new)));
  }
}
