package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One selector object, applied to one scan. It leaves ddpProfiles to {@link Selection}. */
final class SelectorMatch {
  private final Selector selector;
  private final Candidates candidates;
  private final Scan scan;
  private final ResourceName poolName;

  /** For pfNames and rootDevices, the entry that stands for each PF's address. */
  private final Map<SelectorKey, Map<String, PortChoice>> ports = new EnumMap<>(SelectorKey.class);

  SelectorMatch(
      Selector selector,
      Candidates candidates,
      Scan scan,
      ResourceName poolName,
      PoolBuilder pool) {
    this.selector = selector;
    this.candidates = candidates;
    this.scan = scan;
    this.poolName = poolName;
    selector
        .ports()
        .forEach((key, choices) -> {
          Map<String, PortChoice> byAddress = new TreeMap<>();
          for (PortChoice choice : choices) {
            Optional<String> address =
                key == SelectorKey.PF_NAMES
                    ? addressOf(choice.port(), pool)
                    : Optional.of(choice.port());
            address.ifPresent(found -> byAddress.putIfAbsent(found, choice));
          }
          ports.put(key, byAddress);
        });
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
  Optional<SelectorKey> obstacle(Candidate device) {
    for (SelectorKey key : selector.wanted().keySet()) {
      if (key != SelectorKey.DDP_PROFILES && !matches(key, device)) {
        return Optional.of(key);
      }
    }
    return Optional.empty();
  }

  /** Whether the key, taken alone, matches anything on the node. */
  boolean matchesAny(SelectorKey key) {
    Map<String, PortChoice> chosen = ports.get(key);
    return chosen == null
        ? selector.wanted(key).stream().anyMatch(candidates.values(key)::contains)
        : children(chosen).anyMatch(device -> matches(key, device));
  }

  private Stream<Candidate> children(Map<String, PortChoice> chosen) {
    return chosen.keySet().stream().flatMap(address -> candidates.childrenOf(address).stream());
  }

  private boolean matches(SelectorKey key, Candidate device) {
    Map<String, PortChoice> chosen = ports.get(key);
    if (chosen != null) {
      PortChoice choice = chosen.get(device.port().id().address());
      return choice != null && device.hasParent() && choice.includes(device.index());
    }
    List<String> values = DeviceAttributes.values(scan.host(), key, device);
    if (values.isEmpty()) {
      // It matched when it could last be seen, and a pod that holds it must not lose it.
      return key.leavesWithTheDevice()
          && scan.offeredBefore(device.id(), poolName)
          && DeviceVisibility.isAway(scan.host(), device);
    }
    return !Collections.disjoint(selector.wanted(key), values);
  }

  private Optional<String> addressOf(String name, PoolBuilder pool) {
    Optional<Port> now = candidates.portNamed(name);
    Optional<Port> port =
        scan.hardwareNamed(name, now.map(found -> found.id().key()))
            .flatMap(candidates::portWithKey);
    if (now.isEmpty() && port.isPresent()) {
      pool.warning(
          "no PF is called "
              + Text.quote(name)
              + " any more, so "
              + port.get().label()
              + ", which had that name, is used; put its new name in pfNames, or its address in"
              + " rootDevices");
    }
    return port.map(found -> found.id().address());
  }
}
