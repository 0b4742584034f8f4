package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.Observation;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.host.PciIdentity;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Applies one selector object in one scan. It leaves ddpProfiles to {@link Selection}. */
final class SelectorMatch {
  private final Selector selector;
  private final PciInventory candidates;
  private final Scan scan;

  /** For pfNames and rootDevices, the entry that stands for each PF's address. */
  private final Map<SelectorKey, Map<String, PortChoice>> ports = new EnumMap<>(SelectorKey.class);

  SelectorMatch(Selector selector, PciInventory candidates, Scan scan, PoolBuilder pool) {
    this.selector = selector;
    this.candidates = candidates;
    this.scan = scan;
    for (SelectorKey key : selector.ports().keySet()) {
      Map<String, PortChoice> byAddress = new TreeMap<>();
      for (PortChoice choice : selector.ports().getOrDefault(key, List.of())) {
        if (key == SelectorKey.PF_NAMES) {
          findPort(choice.port(), pool)
              .ifPresent(port -> byAddress.putIfAbsent(port.address(), choice));
        } else {
          byAddress.putIfAbsent(choice.port(), choice);
        }
      }
      ports.put(key, byAddress);
    }
  }

  Selector selector() {
    return selector;
  }

  /** The candidates that can match at all, so that a pool of one PF costs only that PF's VFs. */
  Collection<Candidate> shortlist() {
    Set<String> addresses = selector.wanted(SelectorKey.PCI_ADDRESSES);
    if (!addresses.isEmpty()) {
      return addresses.stream().flatMap(address -> candidates.withId(address).stream()).toList();
    }
    return ports.values().stream()
        .findFirst()
        .<Collection<Candidate>>map(chosen -> children(chosen).toList())
        .orElse(candidates.all());
  }

  /** The first key that rules the device out. */
  Optional<SelectorKey> mismatch(Candidate device) {
    return mismatches(device).findFirst();
  }

  Stream<SelectorKey> mismatches(Candidate device) {
    return selector.wanted().keySet().stream()
        .filter(key -> key != SelectorKey.DDP_PROFILES && !matches(key, device));
  }

  /** Whether this key, pfNames or rootDevices, names the device's PF or the device itself. */
  boolean namesPortOf(SelectorKey key, Candidate device) {
    return ports.getOrDefault(key, Map.of()).containsKey(device.port().address());
  }

  /** Whether the key, taken alone, matches anything on the node. */
  boolean matchesAny(SelectorKey key) {
    Map<String, PortChoice> chosen = ports.get(key);
    return chosen == null
        ? selector.wanted(key).stream().anyMatch(candidates.values(key)::contains)
        : children(chosen).anyMatch(device -> matches(key, device));
  }

  /**
   * Warns of names that the node lacks, for the keys that name single devices. A list of drivers or
   * models gives alternatives, so an absent one is no mistake.
   */
  void warnOfAbsentNames(PoolBuilder pool) {
    List<String> onBus = scan.host().names(PciIdentity.DEVICES);
    Map<SelectorKey, List<String>> absent = new EnumMap<>(SelectorKey.class);
    selector
        .ports()
        .forEach((key, choices) -> {
          Map<String, PortChoice> found = ports.getOrDefault(key, Map.of());
          Predicate<PortChoice> exists =
              key == SelectorKey.PF_NAMES
                  ? found::containsValue
                  : choice -> onBus.contains(choice.port());
          absent.put(key, choices.stream().filter(exists.negate()).map(PortChoice::port).toList());
        });
    absent.put(
        SelectorKey.PCI_ADDRESSES,
        selector.wanted(SelectorKey.PCI_ADDRESSES).stream()
            .filter(address -> !onBus.contains(address))
            .toList());
    absent.values().removeIf(List::isEmpty);
    absent.forEach(
        (key, names) -> Selectors.warnOfAbsent(key.key(), names, candidates.values(key), pool));
  }

  private Stream<Candidate> children(Map<String, PortChoice> chosen) {
    return chosen.keySet().stream().flatMap(address -> candidates.childrenOf(address).stream());
  }

  boolean matches(SelectorKey key, Candidate device) {
    Map<String, PortChoice> chosen = ports.get(key);
    if (chosen != null) {
      PortChoice choice = chosen.get(device.port().address());
      return choice != null && device.hasParent() && choice.includes(device.index());
    }
    List<String> values = DeviceAttributes.values(scan.host(), key, device);
    if (values.isEmpty()) {
      // The host cannot read this key's value while the device is in a pod. A device that the pool
      // has offered before still matches, so that its pod keeps it.
      return key.isHiddenInPod()
          && scan.history().wasOffered(device.id(), scan.pool())
          && DeviceAttributes.isInPod(scan.host(), device);
    }
    return !Collections.disjoint(selector.wanted(key), values);
  }

  /** Returns the PF with this interface name, or else the one that last had it. */
  private Optional<Port> findPort(String name, PoolBuilder pool) {
    Optional<Port> current = candidates.portNamed(name);
    if (current.isPresent()) {
      pool.observe(new Observation.InterfaceName(name, current.get().id().key()));
      return current;
    }
    Optional<Port> port = scan.lastHardwareNamed(name).flatMap(candidates::portWithKey);
    if (port.isPresent()) {
      pool.warning(
          "no PF is called "
              + Text.quote(name)
              + " any more, so "
              + port.get().label()
              + ", which had that name, is used; put its new name in pfNames, or its address in"
              + " rootDevices");
    }
    return port;
  }
}
