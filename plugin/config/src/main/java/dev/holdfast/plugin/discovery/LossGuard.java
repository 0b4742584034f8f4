package dev.holdfast.plugin.discovery;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.config.PoolVersion;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.discovery.LastGoodPools.Entry;
import dev.holdfast.plugin.discovery.LastGoodPools.State;
import dev.holdfast.plugin.discovery.PoolChoice.Kept;
import dev.holdfast.plugin.discovery.PoolChoice.Reason;
import dev.holdfast.plugin.family.PoolDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides, for one scan, which pools keep their last good version. A ConfigMap reaches every node
 * at once, so a pool loses all its devices only if the config, a label or the operator says so.
 *
 * <p>It compares what the two versions find on the host now, and so knows no family.
 */
final class LossGuard {
  private final Plan plan;
  private final LastGoodPools lastGood;
  private final List<ResourceName> keptBefore;
  private final Set<ResourceName> confirmed;
  private final Function<List<PoolDefinition>, Discovery> trial;
  private final List<Kept> kept = new ArrayList<>();
  private final Map<ResourceName, Integer> released = new HashMap<>();
  private List<PoolVersion> versions;

  /**
   * @param keptBefore the pools that the last scan kept
   * @param confirmed the pools whose loss the operator has confirmed
   * @param trial discovers pools, and records nothing
   */
  LossGuard(
      Plan plan,
      LastGoodPools lastGood,
      List<ResourceName> keptBefore,
      Set<ResourceName> confirmed,
      Function<List<PoolDefinition>, Discovery> trial) {
    this.plan = plan;
    this.lastGood = lastGood;
    this.keptBefore = keptBefore;
    this.confirmed = confirmed;
    this.trial = trial;
    this.versions = plan.pools();
  }

  PoolChoice choose() {
    confirmed.forEach(name -> released.put(name, 0));
    List<Entry> entries =
        lastGood.entries().stream()
            .filter(entry -> !confirmed.contains(entry.version().name()))
            .toList();
    if (plan.hasNoFile()) {
      keepAll(entries, new PoolChoice.NoConfig());
    } else if (!entries.isEmpty() && isEdited()) {
      Discovery planned = discover(versions);
      // If the last good pools are too large as well, then the hardware has grown.
      if (planned.excess().isPresent() && discover(versionsOf(entries)).excess().isEmpty()) {
        keepAll(entries, new PoolChoice.TooLarge(planned.excess().get()));
      } else {
        keepAccidentalLosses(entries, planned.pools());
      }
    }
    return new PoolChoice(versions, kept, released);
  }

  private boolean isEdited() {
    return plan.pools().size() != lastGood.entries().size()
        || !plan.pools().stream()
            .allMatch(pool ->
                lastGood.find(pool.name()).filter(old -> old.hasSameSettings(pool)).isPresent());
  }

  private void keepAll(List<Entry> entries, Reason reason) {
    List<PoolVersion> selected = versionsOf(entries).stream().filter(this::selectsNode).toList();
    // The default CPU pool has no resource name to confirm, so it is kept only beside others.
    versions = selected.stream().anyMatch(PoolVersion::isAdvertised) ? selected : List.of();
    versions.forEach(version -> kept.add(new Kept(version, reason)));
  }

  /** Goes in the order of discovery, since a pool that is kept can leave a later one empty. */
  private void keepAccidentalLosses(List<Entry> entries, List<Pool> planned) {
    List<Pool> pools = planned;
    for (Entry entry : entries) {
      PoolVersion old = entry.version();
      Optional<Reason> suspicion = suspectLoss(entry, pools);
      if (suspicion.isEmpty() || entry.state() == State.EMPTIED) {
        continue;
      }
      Pool alone = alone(old);
      List<ResourceName> takers = takers(old, alone, pools);
      Reason reason = takers.isEmpty() ? suspicion.get() : new PoolChoice.Overlap(takers);
      // A misspelt key can look like a move: it renames the pool, or empties it beside a new one.
      boolean mayHaveMoved = takers.isEmpty() && newIgnoredKey(old).isEmpty();
      if (!selectsNode(old)) {
        released.put(old.name(), 0);
      } else if (mayHaveMoved && hasMoved(alone, planned)) {
        released.put(old.name(), alone.adapters().orElse(alone.selected().count()));
      } else if (isWorthKeeping(entry, alone, named(pools, old.name()))) {
        List<PoolVersion> next = withLastGood(old.name(), takers);
        List<Pool> found = discover(next).pools();
        // Discovered alone, the pool also finds devices that an earlier pool always took. It is
        // kept only if it has devices beside the other pools too.
        if (!alone.hasUsableDevices()
            || named(found, old.name()).orElseThrow().hasUsableDevices()) {
          versions = next;
          pools = found;
          kept.add(new Kept(old, reason));
        }
      }
    }
  }

  /** Why the plan may have taken devices from this pool by accident. */
  private Optional<Reason> suspectLoss(Entry entry, List<Pool> pools) {
    PoolVersion old = entry.version();
    Optional<PoolVersion> edit = planned(old.name());
    if (edit.isEmpty()) {
      return plan.everyPool().stream()
          .filter(other ->
              other.name().equals(old.name())
                  && other.config().equals(old.config())
                  && !selectsNode(other))
          .findFirst()
          .<Reason>map(other -> new PoolChoice.NodeDeselected(other.nodeSelector().labels()))
          .or(() -> plan.unread().map(PoolChoice.UnreadFile::new))
          .or(() -> newIgnoredKey(old));
    }
    if (entry.hasSameSettings(edit.get()) || edit.get().definition().isEmptied()) {
      return Optional.empty();
    }
    Optional<Pool> empty =
        named(pools, old.name()).filter(pool -> old.isAdvertised() && !pool.hasUsableDevices());
    return empty.isPresent()
        ? Optional.of(new PoolChoice.SelectsNone(edit.get(), empty.get().shortfall()))
        : newIgnoredKey(old)
            .filter(_ -> alone(edit.get()).selected().count() < alone(old).selected().count());
  }

  private Optional<Reason> newIgnoredKey(PoolVersion old) {
    return plan.ignoredKeys().getOrDefault(old.file().name(), Set.of()).stream()
        .filter(key -> !old.ignoredKeys().contains(key))
        .findFirst()
        .map(PoolChoice.IgnoredKey::new);
  }

  private boolean isWorthKeeping(Entry entry, Pool alone, Optional<Pool> edited) {
    if (!entry.version().isAdvertised()) {
      // An edited default CPU pool gets here only with an unknown key. The operator confirms its
      // loss by removing that key. A pool that has left the plan is kept only beside others.
      return edited.isPresent()
          || kept.stream()
              .anyMatch(other -> other.version().config().equals(entry.version().config()));
    }
    if (edited.isEmpty()) {
      return alone.hasUsableDevices() || entry.state() == State.GOOD;
    }
    // An edit that lists the same hardware, all of it Unhealthy, has only found a fault in it.
    boolean foundFault =
        edited.get().devices().size() > 0
            && !edited.get().hasUsableDevices()
            && overlap(edited.get(), alone);
    return alone.hasUsableDevices() && !foundFault;
  }

  /**
   * The pools that leave this one empty, although its config still selects its devices. A pool with
   * a nodeSelector of its own is meant to win on this node.
   */
  private List<ResourceName> takers(PoolVersion old, Pool alone, List<Pool> pools) {
    // Only functions go to the first pool that selects them. All else can be in several.
    if (alone.grants().stream().noneMatch(grant -> grant.kind().isFunction())
        || named(pools, old.name()).filter(pool -> pool.devices().size() == 0).isEmpty()
        || planned(old.name()).filter(edit -> overlap(alone(edit), alone)).isEmpty()) {
      return List.of();
    }
    return versions.stream()
        .takeWhile(other -> !other.name().equals(old.name()))
        .filter(other ->
            (other.nodeSelector().isEmpty() || other.nodeSelector().equals(old.nodeSelector()))
                && overlap(named(pools, other.name()).orElseThrow(), alone))
        .map(PoolVersion::name)
        .toList();
  }

  /**
   * Whether the config gives all of this pool's hardware to others. A broad pool that selected it
   * all along would get it after any typo, so that is no move.
   */
  private boolean hasMoved(Pool old, List<Pool> planned) {
    Set<String> left = hardwareOf(old);
    // Pools may share an adapter or a path, so only the edit that empties one can move those.
    boolean shareable = old.grants().stream().anyMatch(grant -> grant.kind().borrowsFunction());
    if (left.isEmpty() || (shareable && keptBefore.contains(old.name()))) {
      return false;
    }
    for (Pool other : planned) {
      Set<String> gained = hardwareOf(other);
      if (!other.name().equals(old.name()) && !Collections.disjoint(gained, left)) {
        lastGood
            .find(other.name())
            .ifPresent(before -> gained.removeAll(hardwareOf(alone(before.version()))));
        // A new broad pool is likely meant to share the hardware with this one, if this one stays.
        if (!shareable || planned(old.name()).isEmpty() || hardwareOf(old).containsAll(gained)) {
          left.removeAll(gained);
        }
      }
    }
    return left.isEmpty();
  }

  /**
   * The chosen versions, with this pool and the takers of its devices as they last served. A taker
   * that is new is left out.
   */
  private List<PoolVersion> withLastGood(ResourceName pool, List<ResourceName> takers) {
    Predicate<PoolVersion> restored =
        each -> each.name().equals(pool) || takers.contains(each.name());
    List<PoolVersion> before = versionsOf(lastGood.entries());
    List<PoolVersion> next = new ArrayList<>(versions);
    long place =
        (next.stream().anyMatch(restored) ? next : before)
            .stream().takeWhile(restored.negate()).count();
    next.removeIf(restored);
    next.addAll((int) Math.min(place, next.size()), before.stream().filter(restored).toList());
    return next;
  }

  /** False once a label has taken the node out of the version's nodeSelector. */
  private boolean selectsNode(PoolVersion version) {
    return version.nodeSelector().matches(plan.labels().orElse(Map.of()));
  }

  private Optional<PoolVersion> planned(ResourceName name) {
    return plan.pools().stream().filter(pool -> pool.name().equals(name)).findFirst();
  }

  private Pool alone(PoolVersion version) {
    return discover(List.of(version)).pools().getFirst();
  }

  private Discovery discover(List<PoolVersion> pools) {
    return trial.apply(pools.stream().map(PoolVersion::definition).toList());
  }

  private static List<PoolVersion> versionsOf(List<Entry> entries) {
    return entries.stream().map(Entry::version).toList();
  }

  private static Optional<Pool> named(List<Pool> pools, ResourceName name) {
    return pools.stream().filter(pool -> pool.name().equals(name)).findFirst();
  }

  private static boolean overlap(Pool one, Pool other) {
    return !Collections.disjoint(hardwareOf(one), hardwareOf(other));
  }

  /**
   * The hardware by which pools are compared. A pool that owns a PCI function is compared by that
   * function alone, so it never overlaps with a pool that only uses the function's nodes.
   */
  private static Set<String> hardwareOf(Pool pool) {
    return pool.grants().stream()
        .flatMap(grant ->
            grant.kind().isFunction()
                ? Stream.of("function " + grant.name())
                : grant.hardware().stream())
        .collect(Collectors.toCollection(HashSet::new));
  }
}
