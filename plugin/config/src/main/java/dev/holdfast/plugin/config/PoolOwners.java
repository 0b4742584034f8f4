package dev.holdfast.plugin.config;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.plugin.syntax.Problems;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Decides which of a node's configs serves each resource name, and in which order pools choose. */
final class PoolOwners {
  private record Entry(PoolDefinition pool, FileDefinition config) {
    int precedence() {
      return config.nodeSelector().precedence();
    }
  }

  private final List<Entry> entries;
  private final Map<ResourceName, Entry> owners = new HashMap<>();

  /**
   * In a tie, a file that already serves a name keeps it, so that a new file cannot change a live
   * resource.
   */
  PoolOwners(
      List<FileDefinition> configs,
      Predicate<ResourceName> undecided,
      List<PoolDefinition> previous) {
    entries =
        configs.stream()
            .flatMap(config -> config.pools().stream().map(pool -> new Entry(pool, config)))
            .filter(entry -> !undecided.test(entry.pool().name()))
            .toList();
    Map<ResourceName, String> files = new HashMap<>();
    previous.forEach(pool -> files.put(pool.name(), pool.location().file()));
    Comparator<Entry> servingFirst =
        Comparator.comparing((Entry entry) -> !files.containsKey(entry.pool().name()))
            .thenComparing(
                entry -> !entry.pool().location().file().equals(files.get(entry.pool().name())));
    for (Entry entry : entries.stream().sorted(servingFirst).toList()) {
      if (owners.size() < Limits.POOLS || owners.containsKey(entry.pool().name())) {
        owners.merge(
            entry.pool().name(),
            entry,
            (first, next) -> next.precedence() > first.precedence() ? next : first);
      }
    }
  }

  /** Returns the config's pools that serve, and reports those that should and cannot. */
  List<PoolDefinition> servedFrom(FileDefinition config, Problems problems) {
    List<PoolDefinition> served = new ArrayList<>();
    for (Entry entry : entriesOf(config)) {
      PoolDefinition pool = entry.pool();
      Entry owner = owners.get(pool.name());
      if (owner == null) {
        problems.error(
            pool.location(),
            pool.name()
                + " is not served, because a node may have at most "
                + Limits.POOLS
                + " pools; merge or remove some");
      } else if (isOwner(entry)) {
        served.add(pool);
      } else if (owner.precedence() == entry.precedence()) {
        problems.error(
            pool.location(),
            pool.name()
                + " is also defined at "
                + owner.pool().location()
                + ", which serves it; rename or remove one of the two"
                + (entry.precedence() == 0
                    ? ". If each file is for one node, name it after that node, and start the"
                        + " plugin with --config=/etc/holdfast/$(NODE_NAME)"
                    : ", or give one a nodeSelector with more labels"));
      }
    }
    return served;
  }

  /**
   * File order, and then pool order. But an earlier pool gets the hardware that two select, so a
   * pool that wins over another takes its place, along with the pools before it in its own file.
   */
  List<PoolDefinition> inDiscoveryOrder() {
    Map<ResourceName, Integer> lowest = new HashMap<>();
    entries.forEach(entry -> lowest.merge(entry.pool().name(), entry.precedence(), Math::min));
    Map<ResourceName, Entry> ordered = new LinkedHashMap<>();
    for (Entry entry : entries) {
      Entry owner = owners.get(entry.pool().name());
      boolean isReplaced = owner != null && owner.precedence() > entry.precedence();
      if (owner != null
          && (isReplaced || isOwner(entry))
          && entry.precedence() == lowest.getOrDefault(entry.pool().name(), 0)) {
        List<Entry> own = entriesOf(owner.config()).stream().filter(this::isOwner).toList();
        own.subList(0, own.indexOf(owner) + 1)
            .forEach(each -> ordered.putIfAbsent(each.pool().name(), each));
      }
    }
    return withEarlierFiles(List.copyOf(ordered.values()));
  }

  /**
   * Adds the pools of earlier files to each pool's fingerprint. A label can bring in a file that
   * takes devices from later pools, and the watchdog must see that as an edit of those pools.
   */
  private static List<PoolDefinition> withEarlierFiles(List<Entry> ordered) {
    List<PoolDefinition> pools = new ArrayList<>();
    for (Entry entry : ordered) {
      pools.add(
          entry
              .pool()
              .after(
                  ordered.subList(0, pools.size()).stream()
                      .filter(other -> !other.config().name().equals(entry.config().name()))
                      .filter(other -> other.precedence() > 0 || entry.precedence() > 0)
                      .map(Entry::pool)
                      .toList()));
    }
    return pools;
  }

  private List<Entry> entriesOf(FileDefinition config) {
    return entries.stream().filter(entry -> entry.config().name().equals(config.name())).toList();
  }

  private boolean isOwner(Entry entry) {
    Entry owner = owners.get(entry.pool().name());
    return owner != null && owner.pool().equals(entry.pool());
  }
}
