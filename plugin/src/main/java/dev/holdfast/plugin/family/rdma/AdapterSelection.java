package dev.holdfast.plugin.family.rdma;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.NearestMiss;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.model.Observation;
import dev.holdfast.plugin.model.Pool;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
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
        pool.explain(
            Pool.Line.missed(
                adapter.label() + ": not in " + String.join(", ", failed), failed.size()));
      }
    }
    if (matching.isEmpty()) {
      reportNearest();
      Selectors.explainNoMatch(
          "", selectors.keySet().stream().map(this::compare).toList(), "adapter", pool);
    } else {
      Selectors.warnOfAbsent(
          RdmaSelector.IF_NAMES.key(), absentNames, compare(RdmaSelector.IF_NAMES).found(), pool);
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

  private void reportNearest() {
    NearestMiss nearest = new NearestMiss();
    // Of equally near adapters, one that would work is the better hint.
    for (Adapter adapter :
        candidates.stream()
            .sorted(Comparator.comparing(each -> providerOf(each).defect().isPresent()))
            .toList()) {
      nearest.add(
          adapter::label,
          selectors.entrySet().stream()
              .filter(selector -> !matches(selector.getKey(), adapter))
              .map(selector ->
                  NearestMiss.Obstacle.mismatch(
                      selector.getKey().key(),
                      selector.getValue(),
                      selector.getKey().valuesOf(adapter)))
              .toList());
    }
    List<String> interfaces = absentNames.isEmpty() ? List.of() : host.names("/sys/class/net");
    absentNames.stream()
        .filter(interfaces::contains)
        .forEach(name ->
            nearest.add(
                () -> "the interface " + Text.quote(name),
                List.of(
                    NearestMiss.Obstacle.of(
                        "it belongs to no PCI function and has no RDMA device; name the interface"
                            + " below it"))));
    nearest.report(pool);
    if (candidates.isEmpty()) {
      pool.shortfall("the node has no network adapter on its PCI bus");
    }
  }

  private void followRename(String name, Scan scan) {
    Optional<Adapter> current = first(adapter -> adapter.interfaceNames().contains(name));
    if (current.isPresent()) {
      pool.observe(new Observation.InterfaceName(name, current.get().key()));
      return;
    }
    scan.lastHardwareNamed(name)
        .flatMap(key -> first(adapter -> adapter.key().equals(key)))
        .ifPresentOrElse(
            adapter -> {
              renamed.add(adapter.key());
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

  private Selectors.Comparison compare(RdmaSelector selector) {
    return new Selectors.Comparison(
        selector.key(),
        selectors.getOrDefault(selector, List.of()),
        candidates.stream().flatMap(adapter -> selector.valuesOf(adapter).stream()).toList(),
        candidates.stream().anyMatch(adapter -> matches(selector, adapter)));
  }
}
