package dev.holdfast.plugin.ownership;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Exclusion;
import dev.holdfast.plugin.model.Grant;
import dev.holdfast.plugin.model.OwnershipReport;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.StartCheck;
import dev.holdfast.plugin.model.Targets;
import dev.holdfast.plugin.ownership.Overlaps.Use;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides what the pools may offer. The kubelet counts devices by resource name and ID, so it would
 * give the same hardware to a second pod under any other name.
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
public final class DeviceOwners {
  /**
   * The verdict on each pool of one scan.
   *
   * @param withdrawn the resources that have left the config and have a stale answer. They must be
   *     registered with no devices, since the kubelet asks only its plugin before a container
   *     starts
   */
  public record Decision(
      Map<ResourceName, Verdict> verdicts,
      Map<ResourceName, StartCheck> withdrawn,
      OwnershipReport report) {
    public Verdict on(ResourceName pool) {
      return Objects.requireNonNull(verdicts.get(pool));
    }
  }

  /** The checkpoint as of one read. If it has failed, {@code held} is from the last good one. */
  private record Records(List<Held> held, Optional<String> failure, boolean ownsNode) {}

  private final AllocatedDevices kubelet;
  private final BooleanSupplier ownsNode;
  private final Moves moves;
  private final StoredAnswers answers;
  private final PodNames names;
  private final StartChecks startChecks;

  /** The configs under which a pool has left VFs out. They stay out if its other hardware fails. */
  private final Map<String, String> leavesOutUnder = new TreeMap<>();

  private Records records = new Records(List.of(), Optional.empty(), false);
  private Instant validUntil = Instant.MIN;

  /**
   * @param ownsNode false while the pod before this one runs
   * @param storage opens a stored file by its name
   */
  public DeviceOwners(
      AllocatedDevices kubelet, BooleanSupplier ownsNode, Function<String, Storage> storage) {
    this.kubelet = kubelet;
    this.ownsNode = ownsNode;
    moves = new Moves(kubelet);
    answers = new StoredAnswers(storage.apply("answers.json"), storage.apply("reboot.json"));
    names = new PodNames(kubelet);
    startChecks = new StartChecks(kubelet, names);
  }

  /**
   * Decides on the pools as discovery has found them, and records what they will offer.
   *
   * @param config the fingerprint of a pool's config
   */
  public Decision decide(
      List<Pool> pools, Function<ResourceName, String> config, Targets.Lookup host, Instant now) {
    records = read();
    List<Held> held = records.held();
    names.beginScan(held, now);
    Targets targets = host.find(namesToLookUp(pools, held));
    Overlaps overlaps =
        new Overlaps(
            pools, targets, pool -> config.apply(pool).equals(leavesOutUnder.get(pool.toString())));
    Map<Held, StoredAnswers.Fault> stale =
        records.failure().isPresent() && held.isEmpty()
            ? Map.of()
            : answers.check(pools, held, targets, records.ownsNode());
    Pass scan = new Pass(pools, overlaps, stale.keySet(), now);
    Map<ResourceName, Verdict> verdicts = new HashMap<>();
    for (Pool pool : pools) {
      verdicts.put(pool.name(), scan.judge(pool, startChecks.of(pool, held, stale, now)));
      if (overlaps.leavesOut(pool.name().toString())) {
        leavesOutUnder.put(pool.name().toString(), config.apply(pool.name()));
      }
    }
    Map<ResourceName, StartCheck> withdrawn = new TreeMap<>();
    for (Held holder : stale.keySet()) {
      ResourceName name = ResourceName.parse(holder.resource());
      if (!verdicts.containsKey(name) && !withdrawn.containsKey(name) && scan.isUnserved(name)) {
        withdrawn.put(name, startChecks.of(Pool.empty(name), held, stale, now));
      }
    }
    return new Decision(verdicts, withdrawn, scan.finish());
  }

  /** Whether the last decision would be the same now, if the pools and the host are. */
  public boolean isCurrent(Instant now) {
    return now.isBefore(validUntil) && read().equals(records);
  }

  /** Whether the pool has offered this hardware, in this process or an earlier one. */
  public boolean wasOffered(String hardware, ResourceName pool) {
    return moves.wasOffered(hardware, pool);
  }

  /** Adds what an earlier process has stored. {@code stored} is as from {@link #toJson}. */
  public void load(JsonValue stored) {
    moves.merge(stored.get("offered"));
    stored.get("leavesOut").textFields().forEach(leavesOutUnder::putIfAbsent);
    answers.load();
    validUntil = Instant.MIN;
  }

  /** Stores the answers. The caller stores {@link #toJson} whenever {@link #revision} changes. */
  public void save() {
    answers.save();
  }

  public Json.Builder toJson() {
    return Json.object()
        .with("offered", moves.toJson())
        .with("leavesOut", new TreeMap<>(leavesOutUnder));
  }

  public int revision() {
    return Objects.hash(moves.revision(), leavesOutUnder);
  }

  static String unreadable(IOException cause) {
    return "the kubelet's checkpoint cannot be read (" + Text.cause(cause) + ")";
  }

  private Records read() {
    // Known before the checkpoint is read, so that it has all that the old pod gave out.
    boolean owner = ownsNode.getAsBoolean();
    try {
      return new Records(kubelet.held(), Optional.empty(), owner);
    } catch (IOException e) {
      return new Records(records.held(), Optional.of(unreadable(e)), owner);
    }
  }

  /** A function's own nodes need no look-up: discovery has found them below it. */
  private static List<String> namesToLookUp(List<Pool> pools, List<Held> held) {
    Stream<String> borrowed =
        pools.stream()
            .flatMap(pool -> pool.grants().stream())
            .filter(grant -> grant.kind().borrowsFunction())
            .flatMap(grant -> grant.hardware().stream());
    return Stream.concat(borrowed, held.stream().flatMap(Held::hardware)).distinct().toList();
  }

  /** The work of one call of {@link #decide}. */
  private final class Pass {
    private final Overlaps overlaps;
    private final Set<Held> stale;
    private final Set<Held> inherited;
    private final Instant now;
    private final Set<String> exclusive = new HashSet<>();
    private final Holders holders;
    private final Moves.Check moving;
    private final List<Offer> offered = new ArrayList<>();

    /** The offers that stay listed only because a pod holds them. */
    private final Set<Offer> doubtful = new HashSet<>();

    private final Set<String> renumbered = ConcurrentHashMap.newKeySet();

    /** Whether something is withheld for a reason that can pass although no pod ends. */
    private boolean waits;

    Pass(List<Pool> pools, Overlaps overlaps, Set<Held> stale, Instant now) {
      this.overlaps = overlaps;
      this.stale = stale;
      this.now = now;
      inherited =
          records.held().stream()
              .filter(held -> answers.isInherited(held) && !stale.contains(held))
              .collect(Collectors.toSet());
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
            exclusive.add(use.hardware());
          }
        }
      }
      holders = new Holders(records.held(), overlaps, wanted);
      moving = moves.new Check(offers, overlaps, records.failure(), records.ownsNode(), now);
    }

    Verdict judge(Pool pool, StartCheck startCheck) {
      Set<String> listed = new HashSet<>();
      // A running pod whose device leaves the list fails at the kubelet's next restart.
      Map<String, Held> kept = new HashMap<>();
      if (pool.devices() instanceof Devices.Listed(List<Device> devices)) {
        devices.forEach(device -> listed.add(device.id()));
        records.held().stream()
            .filter(held -> held.isOf(pool.name()) && !stale.contains(held))
            .forEach(held -> held.ids().forEach(id -> kept.put(id, held)));
      }
      List<Exclusion> exclusions = new ArrayList<>();
      int lingering = 0;
      for (Offer offer : Offer.allOf(pool).toList()) {
        Grant grant = offer.grant();
        List<String> free = grant.ids().stream().filter(id -> !kept.containsKey(id)).toList();
        Optional<String> leftOut =
            overlaps
                .leftOutFor(offer)
                .map(vf -> vf.offer().pool() + " has the VF " + vf.offer().grant().name());
        Optional<String> why =
            grant.isPoolWide() || !free.isEmpty()
                ? leftOut.or(() -> obstacle(offer))
                : Optional.empty();
        why.ifPresent(
            text -> exclusions.add(new Exclusion(grant.name(), free, text, leftOut.isPresent())));
        if (leftOut.isPresent()) {

          grant.ids().stream().map(kept::get).filter(Objects::nonNull).forEach(names::watch);
          lingering += grant.ids().size() - free.size();
        } else if (why.isEmpty() && !grant.isPoolWide() && free.isEmpty() && isDoubtful(offer)) {
          doubtful.add(offer);
        } else if (why.isEmpty()
            && (grant.isPoolWide() || listed.contains(grant.ids().getFirst()))) {
          offered.add(offer);
        }
      }
      List<Held> known = records.held();
      return new Verdict(
          exclusions,
          overlaps.warnings(pool.name()),
          lingering,
          startCheck,
          found -> guarded(found, known));
    }

    /** Another plugin may have taken the name over, or the kubelet may have yet to see it go. */
    boolean isUnserved(ResourceName name) {
      boolean listed = moving.listsDevicesOf(name);
      waits |= listed;
      return !listed;
    }

    OwnershipReport finish() {
      moving.finish(offered);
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
      if (waits || asked.contains(PodNames.Answer.NOT_ASKED_YET)) {
        validUntil = now;
      } else {
        validUntil = asked.isEmpty() ? Instant.MAX : names.nextCall();
      }
      return new OwnershipReport(
          records.failure(),
          twice,
          rewrite,
          rewrite || !asked.isEmpty() || overlaps.anyContested());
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
     * An earlier release may have given a pod every VF as part of a shared pool. To withhold them
     * all would take their own pool to 0 at an upgrade, so those that were on offer stay so.
     */
    private boolean isExcused(Held holder, Offer offer) {
      return inherited.contains(holder)
          && offer.grant().kind().isFunction()
          && (moves.wasOffered(offer.grant().name(), offer.pool())
              || (overlaps.leavesOut(holder.resource()) && moving.isListed(offer)));
    }

    private Pool guarded(Pool pool, List<Held> known) {
      Set<Offer> contested =
          Offer.allOf(pool)
              .filter(offer -> overlaps.isContested(offer) || doubtful.contains(offer))
              .collect(Collectors.toSet());
      if (contested.isEmpty() && pool.grants().stream().noneMatch(overlaps::isExclusive)) {
        return pool.withAllocator(new SharedAllocator(pool.allocator(), renumbered));
      }
      Set<Held> excused =
          pool.grants().stream().allMatch(grant -> grant.kind().isFunction())
              ? inherited
              : Set.of();
      return pool.withAllocator(
          new GuardedAllocator(
              pool, overlaps, kubelet, known, excused::contains, contested, renumbered));
    }
  }
}
