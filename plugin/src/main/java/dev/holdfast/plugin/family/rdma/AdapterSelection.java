package dev.holdfast.plugin.family.rdma;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.Selectors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Applies one pool's selectors to the node's adapters. */
final class AdapterSelection {
  private final Map<RdmaSelector, List<String>> selectors;
  private final List<Adapter> candidates;
  private final Set<String> renamed = new HashSet<>();
  private final PoolBuilder pool;

  AdapterSelection(Map<RdmaSelector, List<String>> selectors, Scan scan, PoolBuilder pool) {
    this.selectors = selectors;
    this.pool = pool;
    // Only a name selects a software device, so that a broad selector serves what it always did.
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
        pool.explain("left " + adapter.label() + ": not in " + String.join(", ", failed));
      }
    }
    if (matching.isEmpty()) {
      explainNoMatch();
    }
    return matching;
  }

  /**
   * The adapter that has this one's RDMA device: one port has it for a whole bond, or an emulator
   * does.
   */
  Adapter carrierOf(Adapter adapter) {
    if (!adapter.rdmaDevices().isEmpty()) {
      return adapter;
    }
    return candidates.stream()
        .filter(other ->
            !other.rdmaDevices().isEmpty()
                && !Collections.disjoint(other.interfaceNames(), adapter.interfaceNames()))
        .findFirst()
        .orElse(adapter);
  }

  private void followRename(String name, Scan scan) {
    Optional<String> now =
        candidates.stream()
            .filter(adapter -> adapter.interfaceNames().contains(name))
            .map(Adapter::key)
            .findFirst();
    Optional<String> key = scan.hardwareNamed(name, now);
    if (now.isEmpty() && key.isPresent()) {
      candidates.stream()
          .filter(adapter -> adapter.key().equals(key.get()))
          .findFirst()
          .ifPresent(adapter -> {
            renamed.add(adapter.key());
            pool.warning(
                "no interface is called "
                    + Text.quote(name)
                    + " any more, so "
                    + adapter.label()
                    + ", which had that name, is used; put its new name in the config");
          });
    }
  }

  private boolean matches(RdmaSelector selector, Adapter adapter) {
    return (selector == RdmaSelector.IF_NAMES && renamed.contains(adapter.key()))
        || !Collections.disjoint(
            selectors.getOrDefault(selector, List.of()), selector.valuesOf(adapter));
  }

  private void explainNoMatch() {
    boolean eachMatches = true;
    for (Map.Entry<RdmaSelector, List<String>> entry : selectors.entrySet()) {
      RdmaSelector selector = entry.getKey();
      boolean matched = candidates.stream().anyMatch(adapter -> matches(selector, adapter));
      String line =
          Selectors.wantedAndFound(
              selector.key(),
              entry.getValue(),
              candidates.stream().flatMap(adapter -> selector.valuesOf(adapter).stream()).toList(),
              matched);
      if (matched) {
        pool.explain(line);
      } else {
        pool.shortfall(line);
      }
      eachMatches &= matched;
    }
    if (eachMatches) {
      pool.shortfall("each selector matches some adapter, but no adapter matches all of them");
    }
  }
}
