package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostView;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** One device type's candidates during one scan, indexed so that a pool looks only at its own. */
final class Candidates {
  private final HostView host;
  private final Map<String, Candidate> byId = new LinkedHashMap<>();
  private final Map<String, List<Candidate>> byParent = new HashMap<>();
  private final Map<String, Port> portsByName = new HashMap<>();
  private final Map<String, Port> portsByKey = new HashMap<>();
  private final List<String> driverless = new ArrayList<>();
  private final Map<SelectorKey, Set<String>> values = new EnumMap<>(SelectorKey.class);

  Candidates(HostView host, List<Candidate> found, List<Port> ports) {
    this.host = host;
    for (Candidate device : found) {
      if (device.driver().isEmpty()) {
        driverless.add(device.id());
        continue;
      }
      byId.put(device.id(), device);
      if (device.hasParent()) {
        byParent.computeIfAbsent(device.port().id().address(), _ -> new ArrayList<>()).add(device);
      }
    }
    for (Port port : ports) {
      portsByKey.put(port.id().key(), port);
      port.names().forEach(name -> portsByName.putIfAbsent(name.toLowerCase(Locale.ROOT), port));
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
    return Optional.ofNullable(portsByName.get(name.toLowerCase(Locale.ROOT)));
  }

  Optional<Port> portWithKey(String key) {
    return Optional.ofNullable(portsByKey.get(key));
  }

  /** The functions that are no candidates only because no driver is bound to them. */
  List<String> driverless() {
    return driverless;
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
