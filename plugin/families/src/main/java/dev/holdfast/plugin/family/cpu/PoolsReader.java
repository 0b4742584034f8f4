package dev.holdfast.plugin.family.cpu;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Spelling;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.AllocationPolicy;
import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.core.model.ListCost;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.PoolFields;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.plugin.syntax.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the {@code pools} object of one file. A pool's kind follows from how its name starts. */
record PoolsReader(boolean pinned) {
  static final String DOMAIN = "nokia.k8s.io";
  private static final String EXCLUSIVE = "exclusive";
  private static final String SHARED = "shared";
  private static final String DEFAULT = "default";
  private static final String SINGLE_THREADED = "singleThreaded";
  private static final String MULTI_THREADED = "multiThreaded";

  private record Entry(
      String name,
      Field field,
      CpuList cpus,
      boolean emptied,
      boolean multiThreaded,
      Optional<AllocationPolicy> policy) {}

  List<PoolDefinition> read(Field pools) {
    // Some tools write an empty object as an empty list.
    boolean none = pools.value() instanceof Value.Sequence list && list.items().isEmpty();
    Map<String, Field> fields = none ? Map.of() : pools.entries();
    if (fields.size() > Limits.POOLS) {
      pools.error(
          "found "
              + fields.size()
              + " pools, and a node may have "
              + Limits.POOLS
              + "; merge or remove some");
      return List.of();
    }
    List<Entry> entries = new ArrayList<>();
    fields.forEach((name, field) ->
        CpuFamily.LEVELS
            .whereBelongs(name)
            .ifPresentOrElse(
                where -> reportMisplaced(field, where),
                () -> entry(name, field).ifPresent(entries::add)));
    warnOfOverlaps(entries);
    Optional<String> firstShared =
        fields.keySet().stream().filter(name -> name.startsWith(SHARED)).findFirst();
    List<PoolDefinition> definitions = new ArrayList<>();
    for (Entry entry : entries) {
      if (entry.name().startsWith(EXCLUSIVE)) {
        exclusive(entry, entries).ifPresent(definitions::add);
      } else if (entry.name().startsWith(SHARED)) {
        shared(entry, firstShared.orElseThrow()).ifPresent(definitions::add);
      } else if (!entry.name().startsWith(DEFAULT)) {
        entry
            .field()
            .ignoredKey(
                entry.name(),
                "is not advertised, because its name starts with neither \"exclusive\" nor"
                    + " \"shared\"; rename it, or call it \"default\" if that is meant");
      }
    }
    if (pinned) {
      definitions.add(defaultPool(entries, pools));
    }
    return definitions;
  }

  private static DefaultPool defaultPool(List<Entry> entries, Field pools) {
    List<Entry> defaults =
        entries.stream().filter(entry -> entry.name().startsWith(DEFAULT)).toList();
    CpuList cpus = defaults.stream().map(Entry::cpus).reduce(CpuList.NONE, CpuList::union);
    if (cpus.isEmpty() && !entries.isEmpty() && !pools.hasErrors()) {
      pools.warning(
          "no default pool has CPUs, so containers that ask for none can run on the exclusive ones"
              + " too; add one, as in default: {cpus: \"0-1\"}");
    }
    return new DefaultPool(
        new ResourceName(DOMAIN, DEFAULT),
        defaults.isEmpty() ? pools.at() : defaults.getFirst().field().at(),
        cpus);
  }

  /** As for CPU-Pooler, a value that could not be a pool is an error. */
  private static void reportMisplaced(Field field, String where) {
    if (field.value() instanceof Value.Mapping || field.value().isNull()) {
      field.warning("is at the wrong level and is ignored; it belongs " + where);
    } else {
      field.error("is at the wrong level; it belongs " + where);
    }
  }

  /** Whether a key has the name of a pool. */
  static boolean isPoolName(String key) {
    return Stream.of(EXCLUSIVE, SHARED, DEFAULT).anyMatch(key::startsWith);
  }

  private static Optional<Entry> entry(String name, Field field) {
    if (field.value().isNull()) {
      return Optional.of(new Entry(name, field, CpuList.NONE, false, false, Optional.empty()));
    }

    return field
        .exactObject()
        .map(pool -> {
          Optional<CpuList> cpus = pool.get("cpus").flatMap(PoolsReader::cpus);
          boolean multi =
              pool.get("hyperThreadingPolicy").filter(PoolsReader::isMultiThreaded).isPresent();
          Optional<AllocationPolicy> policy = Optional.empty();
          if (name.startsWith(EXCLUSIVE)) {
            policy = PoolFields.allocationPolicy(pool);
          } else {
            PoolFields.warnOfAllocationPolicy(pool);
          }
          pool.warnOfUnknownKeys(CpuFamily.LEVELS);
          boolean emptied = cpus.filter(CpuList::isEmpty).isPresent();
          return new Entry(name, field, cpus.orElse(CpuList.NONE), emptied, multi, policy);
        })
        .filter(_ -> !field.hasErrors());
  }

  private static Optional<CpuList> cpus(Field field) {
    Optional<String> text = field.literal();
    try {
      return text.map(CpuList::parse);
    } catch (IllegalArgumentException e) {
      field.error("found " + Text.quote(text.orElseThrow()) + ": " + e.getMessage());
      return Optional.empty();
    }
  }

  private static boolean isMultiThreaded(Field field) {
    String policy = field.literal().orElse("");
    List<String> known = List.of(SINGLE_THREADED, MULTI_THREADED);
    if (!policy.isEmpty() && !known.contains(policy)) {
      field.warning(
          Text.quote(policy)
              + " is not a policy, so "
              + SINGLE_THREADED
              + " applies; the nearest is "
              + Spelling.nearest(policy, known));
    }
    return policy.equals(MULTI_THREADED);
  }

  private static void warnOfOverlaps(List<Entry> entries) {
    for (int i = 0; i < entries.size(); i++) {
      Entry later = entries.get(i);
      for (Entry earlier : entries.subList(0, i)) {
        CpuList both = later.cpus().intersect(earlier.cpus());
        if (!both.isEmpty()) {
          String overlap = Text.quote(earlier.name()) + " in " + both.describe();
          later.field().warning("overlaps the pool " + overlap + "; put each CPU in one pool");
        }
      }
    }
  }

  private Optional<ExclusivePool> exclusive(Entry entry, List<Entry> all) {
    Map<String, CpuList> filePools = new LinkedHashMap<>();
    all.forEach(other -> filePools.put(other.name(), other.cpus()));
    if (pinned) {
      // The siblings of a pool's CPUs may be in that same pool, because a core is one device
      // however many of its threads are listed.
      filePools.remove(entry.name());
    }
    boolean only = all.stream().filter(other -> other.name().startsWith(EXCLUSIVE)).count() == 1;
    SiblingRule siblings = pinned ? SiblingRule.TOPOLOGY : SiblingRule.CPU_POOLER;
    SiblingRule threads = entry.multiThreaded() ? siblings : SiblingRule.NONE;
    return name(entry)
        .map(name ->
            new ExclusivePool(
                name,
                entry.field().at(),
                entry.cpus(),
                entry.emptied(),
                threads,
                entry.policy(),
                filePools,
                only,
                pinned));
  }

  private Optional<SharedPool> shared(Entry entry, String firstShared) {
    Field field = entry.field();
    if (!entry.name().equals(firstShared)) {
      field.error(
          "is a second shared pool, and a node has only one; add its CPUs to "
              + Text.quote(firstShared));
    }
    if (entry.cpus().size() > SharedPool.MAX_CPUS) {
      field.error(
          "found "
              + entry.cpus().size()
              + " CPUs, whose list would pass the kubelet's limit of 4 MiB; use at most "
              + SharedPool.MAX_CPUS);
    }
    long ids = (long) entry.cpus().size() * SharedPool.IDS_PER_CPU;
    Duration cost = ListCost.of(ids, ids);
    if (cost.compareTo(ListCost.LONG) > 0) {
      field.note(
          "is so large that from Kubernetes 1.36, with all of it in use, a restarted kubelet needs"
              + " about "
              + Text.count(cost.toMinutes(), "minute")
              + " of CPU time to list it, unless its feature gates ResourceHealthStatus and"
              + " ResourceHealthStatusMessage are off; see docs/cpu.md");
    }
    return name(entry)
        .filter(_ -> !field.hasErrors())
        .map(name -> new SharedPool(name, field.at(), entry.cpus(), entry.emptied(), pinned));
  }

  private static Optional<ResourceName> name(Entry entry) {
    if (entry.cpus().isEmpty()) {
      entry.field().warning("has no CPUs and is advertised empty; add some, as in cpus: \"4-7\"");
    }
    return PoolFields.name(DOMAIN, entry.field(), entry.name(), entry.field());
  }
}
