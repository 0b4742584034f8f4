package dev.holdfast.plugin.family.rdma;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.Observation;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.host.HostView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Applies one pool's selectors to the node's adapters. */
final class AdapterSelection {
  private final Map<RdmaSelector, List<String>> selectors;
  private final List<Adapter> candidates;
  private final Set<String> renamed = new HashSet<>();
  private final List<String> absentNames = new ArrayList<>();
  private final Set<String> everSeen = new HashSet<>();
  private final PoolBuilder pool;
  private final HostView host;

  AdapterSelection(Map<RdmaSelector, List<String>> selectors, Scan scan, PoolBuilder pool) {
    this.selectors = selectors;
    this.pool = pool;
    this.host = scan.host();
    // Only a name selects a software device, since the replaced plugin knows only PCI functions.
    this.candidates =
        Adapter.all(scan.host()).stream()
            .filter(adapter ->
                adapter.pci().isPresent() || selectors.containsKey(RdmaSelector.IF_NAMES))
            .toList();
    selectors
        .getOrDefault(RdmaSelector.IF_NAMES, List.of())
        .forEach(name -> followRename(name, scan));
  }

  /** The adapters that every selector matches. */
  List<Adapter> matching() {
    List<Adapter> matching = new ArrayList<>();
    for (Adapter adapter : candidates) {
      List<String> failed =
          selectors.keySet().stream()
              .filter(selector -> !matches(selector, adapter))
              .map(RdmaSelector::key)
              .toList();
      if (failed.isEmpty()) {
        matching.add(adapter);
      } else {
        pool.unselected(adapter.label() + ": not in " + String.join(", ", failed));
      }
    }
    if (matching.isEmpty()) {
      explainNoMatch();
    } else {
      List<String> names =
          candidates.stream().flatMap(adapter -> adapter.interfaceNames().stream()).toList();
      // An adapter that had its name and has gone is a fault of the hardware, not of the config.
      List<String> unknown = absentNames.stream().filter(name -> !everSeen.contains(name)).toList();
      Selectors.warnOfAbsent(RdmaSelector.IF_NAMES.key(), unknown, names, pool);
    }
    return matching;
  }

  /**
   * Returns the adapter whose RDMA device serves this one. One port has it for a whole bond, and a
   * software device has it for its interface.
   */
  Adapter providerOf(Adapter adapter) {
    if (!adapter.rdmaDevices().isEmpty()) {
      return adapter;
    }
    return first(other ->
            !other.rdmaDevices().isEmpty()
                && !Collections.disjoint(other.interfaceNames(), adapter.interfaceNames()))
        .orElse(adapter);
  }

  private void explainNoMatch() {
    List<String> interfaces = absentNames.isEmpty() ? List.of() : host.names("/sys/class/net");
    for (String name : absentNames.stream().filter(interfaces::contains).toList()) {
      pool.shortfall(
          "left the interface "
              + Text.quote(name)
              + ": it belongs to no PCI function and has no RDMA device; name the interface below"
              + " it");
    }
    for (String name : absentNames) {
      first(adapter ->
              adapter.rdmaDevices().stream().anyMatch(device -> device.name().equals(name)))
          .ifPresent(adapter ->
              pool.shortfall(
                  Text.quote(name)
                      + " is the RDMA device of "
                      + adapter.label()
                      + ", and ifNames takes the name of the interface"));
    }
    List<String> unnamed =
        candidates.stream().filter(Adapter::lacksIpoib).map(Adapter::label).toList();
    if (!interfaces.containsAll(absentNames) && !unnamed.isEmpty()) {
      pool.shortfall(
          "left "
              + Text.some(unnamed, 1)
              + ": its InfiniBand port has no interface; load the module ib_ipoib, or select it"
              + " without ifNames");
    }
    if (candidates.isEmpty()) {
      pool.shortfall("the node has no network adapter on its PCI bus");
    }
    List<Selectors.Key<Adapter>> keys = new ArrayList<>();
    selectors.forEach((key, wanted) ->
        keys.add(
            new Selectors.Key<>(
                key.key(), wanted, adapter -> matches(key, adapter), key::valuesOf)));
    Selectors.explainNoMatch("", keys, candidates, Adapter::label, pool);
  }

  private void followRename(String name, Scan scan) {
    Optional<Adapter> current = first(adapter -> adapter.interfaceNames().contains(name));
    if (current.isPresent()) {
      pool.observe(new Observation.InterfaceName(name, current.get().key()));
      return;
    }
    Optional<String> lastNamed = scan.lastHardwareNamed(name);
    lastNamed.ifPresent(_ -> everSeen.add(name));
    lastNamed
        .flatMap(key -> first(adapter -> adapter.key().equals(key)))
        .ifPresentOrElse(
            adapter -> {
              renamed.add(adapter.key());
              // A pod that takes a VF moves its interface off the host, which is no rename.
              if (adapter.interfaces().isEmpty()) {
                return;
              }
              pool.warning(
                  "no interface is called "
                      + Text.quote(name)
                      + " any more, so "
                      + adapter.label()
                      + ", which had that name, is used; put its new name in the config");
            },
            () -> absentNames.add(name));
  }

  private Optional<Adapter> first(Predicate<Adapter> wanted) {
    return candidates.stream().filter(wanted).findFirst();
  }

  private boolean matches(RdmaSelector selector, Adapter adapter) {
    return (selector == RdmaSelector.IF_NAMES && renamed.contains(adapter.key()))
        || !Collections.disjoint(
            selectors.getOrDefault(selector, List.of()), selector.valuesOf(adapter));
  }
}
