package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Exclusion;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.OwnershipReport;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.StartCheck;
import dev.holdfast.plugin.core.ownership.Overlaps.Use;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Gives the verdict on each pool of one scan.
 *
 * <p>A grant is excluded for the first of these reasons that holds:
 *
 * <ol>
 *   <li>It is a VF of an SR-IOV pool ({@link Overlaps}).
 *   <li>A container has its hardware ({@link Holders}).
 *   <li>It overlaps with another grant, and the kubelet's checkpoint cannot be read.
 *   <li>Its hardware may still be on offer under another name ({@link Moves}).
 * </ol>
 */
final class Judge {
  private final Overlaps overlaps;
  private final StoredAnswers.Findings answers;
  private final Records records;
  private final Moves moves;
  private final PodNames names;
  private final Map<String, List<Offer>> exclusive = new HashMap<>();
  private final Holders holders;
  private final Moves.Check moving;
  private final List<Offer> offered = new ArrayList<>();

  /** The offers that stay listed only because a pod holds them. */
  private final Set<Offer> doubtful = new HashSet<>();

  private final Map<String, Offer> renumbered;

  private boolean waits;

  Judge(
      List<Pool> pools,
      Overlaps overlaps,
      Records records,
      StoredAnswers.Findings answers,
      Moves moves,
      PodNames names,
      Instant now) {
    this.overlaps = overlaps;
    this.records = records;
    this.answers = answers;
    this.moves = moves;
    this.names = names;
    renumbered = moves.nextRenumbered();
    List<Offer> offers =
        pools.stream()
            .flatMap(Offer::allOf)
            .filter(offer -> overlaps.leftOutFor(offer).isEmpty())
            .toList();
    Set<String> wanted = new HashSet<>();
    for (Offer offer : records.held().isEmpty() ? List.<Offer>of() : offers) {
      for (Use use : overlaps.uses(offer.grant())) {
        wanted.add(use.hardware());
        if (use.exclusive()) {
          exclusive.computeIfAbsent(use.hardware(), _ -> new ArrayList<>(1)).add(offer);
        }
      }
    }
    holders = new Holders(records.held(), answers.formerNodes(), overlaps, wanted);
    moving = moves.new Check(offers, overlaps, records.failure(), records.ownsNode(), now);
  }

  Verdict verdict(Pool pool, StartCheck startCheck, AllocatedDevices kubelet) {
    Set<String> listed = new HashSet<>();
    // A running pod whose device leaves the list fails at the kubelet's next restart.
    Map<String, Held> kept = new HashMap<>();
    if (pool.devices() instanceof Devices.Listed(List<Device> devices)) {
      devices.forEach(device -> listed.add(device.id()));
      records.held().stream()
          .filter(held -> held.isOf(pool.name()) && !answers.stale().containsKey(held))
          .forEach(held -> held.ids().forEach(id -> kept.put(id, held)));
    }
    List<Exclusion> exclusions = new ArrayList<>();
    int lingering = 0;
    for (Offer offer : Offer.allOf(pool).toList()) {
      Grant grant = offer.grant();
      List<String> free = grant.ids().stream().filter(id -> !kept.containsKey(id)).toList();
      boolean allHeld = !grant.isPoolWide() && free.isEmpty();
      Optional<String> leftOut =
          overlaps.leftOutFor(offer).map(vf -> vf.pool() + " has the VF " + vf.grant().name());
      Optional<String> why = allHeld ? Optional.empty() : leftOut.or(() -> obstacle(offer));
      why.ifPresent(
          text -> exclusions.add(new Exclusion(grant.name(), free, text, leftOut.isPresent())));
      if (leftOut.isPresent()) {
        grant.ids().stream().map(kept::get).filter(Objects::nonNull).forEach(names::watch);
        lingering += grant.ids().size() - free.size();
      }
      if (why.isEmpty() && (leftOut.isPresent() || (allHeld && isDoubtful(offer)))) {
        doubtful.add(offer);
      } else if (why.isEmpty() && (grant.isPoolWide() || listed.contains(grant.ids().getFirst()))) {
        offered.add(offer);
      }
    }
    return new Verdict(
        exclusions,
        overlaps.warnings(pool.name()),
        overlaps.notes(pool.name()),
        lingering,
        startCheck,
        found -> guarded(found, kubelet));
  }

  /** Whether something is withheld for a reason that can pass although no pod ends. */
  boolean waits() {
    return waits;
  }

  /**
   * Whether no plugin lists devices of this withdrawn resource. If one does, another plugin has
   * taken the name over, or the kubelet has yet to get our empty list.
   */
  boolean isUnserved(ResourceName name) {
    boolean listed = moving.listsDevicesOf(name);
    waits |= listed;
    return !listed;
  }

  OwnershipReport finish() {
    moving.finish(offered, records.held());
    List<String> twice =
        holders.heldTwice(exclusive).stream()
            .filter(pair -> pair.stream().allMatch(one -> names.find(one.held()).isPresent()))
            .map(pair ->
                pair.getFirst().describe(names.of(pair.getFirst().held()), "")
                    + ", and "
                    + pair.getLast()
                        .describe(names.of(pair.getLast().held()), pair.getLast().hardware()))
            .toList();
    Set<PodNames.Answer> asked = names.answers();
    boolean rewrite =
        waits || records.failure().isPresent() || asked.contains(PodNames.Answer.UNNAMED);
    return new OwnershipReport(
        records.failure(), twice, rewrite, rewrite || !asked.isEmpty() || overlaps.anyContested());
  }

  private boolean isDoubtful(Offer offer) {
    return conflict(offer).isPresent()
        || (records.failure().isPresent() && moving.obstacle(offer).isPresent());
  }

  private Optional<Holders.Conflict> conflict(Offer offer) {
    return holders.conflict(
        offer, overlaps.uses(offer.grant()), holder -> isExcused(holder, offer));
  }

  private Optional<String> obstacle(Offer offer) {
    Optional<String> held =
        conflict(offer)
            .map(conflict -> conflict.describe(names.of(conflict.held()), offer.grant().name()));
    if (held.isPresent()) {
      return held.map(text -> text + records.failure().map(why -> ", and " + why).orElse(""));
    }
    Optional<String> other =
        records
            .failure()
            .filter(_ -> overlaps.isContested(offer))
            .map(why -> "another device gives the same hardware, and " + why)
            .or(() -> moving.obstacle(offer));
    waits |= other.isPresent();
    return other;
  }

  /**
   * An earlier version of Holdfast may have given a pod every VF as part of a shared pool. To
   * withhold those VFs would take their SR-IOV pool to 0 at the upgrade, so the ones that were on
   * offer stay on offer.
   */
  private boolean isExcused(Held holder, Offer offer) {
    return answers.inherited().contains(holder)
        && offer.grant().kind().isFunction()
        && (moves.wasOffered(offer.grant().name(), offer.pool())
            || (overlaps.leavesOut(holder.resource()) && moving.isListed(offer)));
  }

  private Pool guarded(Pool pool, AllocatedDevices kubelet) {
    Set<Offer> contested =
        Offer.allOf(pool)
            .filter(offer -> overlaps.isContested(offer) || doubtful.contains(offer))
            .collect(Collectors.toSet());
    if (contested.isEmpty() && pool.grants().stream().noneMatch(overlaps::isExclusive)) {
      return pool.withAllocator(new SharedAllocator(pool.allocator(), renumbered.keySet()));
    }
    Set<Held> excused =
        pool.grants().stream().allMatch(grant -> grant.kind().isFunction())
            ? answers.inherited()
            : Set.of();
    return pool.withAllocator(
        new GuardedAllocator(
            pool,
            overlaps,
            kubelet,
            records.held(),
            answers.formerNodes(),
            excused::contains,
            contested,
            renumbered));
  }
}
