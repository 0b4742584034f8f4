package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Grant.Kind;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Targets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares the grants of one scan's pools with each other. It says which hardware is exclusive,
 * which grants a pool leaves out, and which ones compete. It knows nothing of pods.
 */
final class Overlaps {
  /** One piece of hardware in an offer. */
  record Use(String hardware, boolean exclusive) {}

  /** Another offer with the same hardware. */
  record Rival(Offer offer, String hardware) {}

  private static final int MAX_RIVALS = 8;

  private final Targets targets;
  private final Set<String> sharedNodes = new HashSet<>();
  private final Map<String, Set<String>> poolsByContested = new HashMap<>();
  private final Map<String, Set<String>> poolsByExclusive = new HashMap<>();
  private final Map<ResourceName, Map<ResourceName, Set<String>>> sharedWith = new HashMap<>();
  private final Map<Offer, Rival> leftOut = new LinkedHashMap<>();
  private final Map<Offer, Set<Rival>> contested = new LinkedHashMap<>();

  /**
   * @param hasLeftOut the pools that have had hardware of their own beside the VFs. Any other pool
   *     that selects only VFs keeps them, because it would otherwise have no device
   */
  Overlaps(List<Pool> pools, Targets targets, Predicate<ResourceName> hasLeftOut) {
    this.targets = targets;
    findLeftOut(pools, hasLeftOut);
    Map<String, List<Offer>> byHardware = new LinkedHashMap<>();
    pools.stream()
        .flatMap(Offer::allOf)
        .filter(offer -> !leftOut.containsKey(offer))
        .forEach(offer ->
            uses(offer.grant())
                .forEach(use ->
                    byHardware
                        .computeIfAbsent(use.hardware(), _ -> new ArrayList<>(1))
                        .add(offer)));
    byHardware.values().removeIf(offers -> offers.size() < 2);
    byHardware.forEach((hardware, offers) -> {
      List<Offer> givers =
          offers.stream().filter(offer -> nodes(offer.grant()).contains(hardware)).toList();
      if (isSharedOnPurpose(givers)) {
        sharedNodes.add(hardware);
        noteSharing(hardware, givers);
      }
    });
    byHardware.forEach(this::findRivals);
  }

  Targets targets() {
    return targets;
  }

  /** The hardware in a grant. A borrowed node also uses the function or USB device behind it. */
  List<Use> uses(Grant grant) {
    Set<Use> uses = new LinkedHashSet<>();
    for (String node : nodes(grant)) {
      boolean shared = grant.kind() == Kind.NODES && sharedNodes.contains(node);
      uses.add(new Use(node, !grant.kind().isShared() && !shared));
    }
    if (grant.kind().borrowsFunction()) {
      for (String name : grant.hardware()) {
        Targets.Target target = targets.of(name);
        Stream.concat(target.devices().stream(), target.usbNode().stream())
            .filter(whole -> !uses.contains(new Use(whole, true)))
            .forEach(whole -> uses.add(new Use(whole, false)));
      }
    }
    return List.copyOf(uses);
  }

  boolean isExclusive(Grant grant) {
    return uses(grant).stream().anyMatch(Use::exclusive);
  }

  /** The VF for which this offer is left out. */
  Optional<Offer> leftOutFor(Offer offer) {
    return Optional.ofNullable(leftOut.get(offer)).map(Rival::offer);
  }

  boolean leavesOut(String pool) {
    return leftOut.keySet().stream().anyMatch(offer -> offer.pool().toString().equals(pool));
  }

  Set<Rival> rivalsOf(Offer offer) {
    return contested.getOrDefault(offer, Set.of());
  }

  /** Whether a pod that takes this offer keeps another from being taken, or the reverse. */
  boolean isContested(Offer offer) {
    return contested.containsKey(offer);
  }

  /**
   * Whether this hardware is exclusive, and the config gives it to that resource and to another.
   */
  boolean isContestedBy(String resource, String hardware) {
    return poolsByContested.getOrDefault(hardware, Set.of()).contains(resource);
  }

  /** Whether that resource gives this contested hardware to one container alone. */
  boolean isExclusiveIn(String resource, String hardware) {
    return poolsByExclusive.getOrDefault(hardware, Set.of()).contains(resource);
  }

  boolean anyContested() {
    return !contested.isEmpty();
  }

  /** What {@code check} warns of in one pool. The CPU family words its own overlaps. */
  List<String> warnings(ResourceName pool) {
    Map<ResourceName, Map<Offer, String>> lost = new LinkedHashMap<>();
    leftOut.forEach(
        (offer, vf) -> add(lost, pool, offer, new Rival(vf.offer(), offer.grant().name())));
    Map<ResourceName, Map<Offer, String>> shared = new LinkedHashMap<>();
    contested.forEach((offer, rivals) ->
        rivals.stream()
            .filter(_ -> !offer.grant().kind().isCpu())
            .forEach(rival -> add(shared, pool, offer, rival)));
    List<String> warnings = new ArrayList<>();
    lost.forEach((owner, names) ->
        warnings.add(
            "it leaves out %s, because %s has those VFs; narrow this pool so that it does not select them"
                .formatted(Text.some(names.values(), 4), owner)));
    shared.forEach((other, what) ->
        warnings.add(
            other.equals(pool)
                ? "several of its devices give the same hardware: %s. While a pod holds one of them, no other pod can have the others; offer only one of them, unless one container is to get them all"
                    .formatted(Text.some(what.values(), 4))
                : "it overlaps with %s in %s. While a pod holds that through one pool, the other cannot offer it; give it to one pool only"
                    .formatted(other, Text.some(what.values(), 4))));
    return warnings;
  }

  /** Says which nodes a pool offers once, and that are shared all the same. */
  List<String> notes(ResourceName pool) {
    return sharedWith.getOrDefault(pool, Map.of()).entrySet().stream()
        .map(other ->
            "pods share %s with those of %s, which gives it out with a count or with other nodes"
                .formatted(Text.some(other.getValue(), 4), other.getKey()))
        .toList();
  }

  private void noteSharing(String node, List<Offer> givers) {
    // A pod that has the function itself shares it with nobody.
    List<ResourceName> pools =
        givers.stream()
            .filter(offer -> offer.grant().kind().borrowsFunction())
            .map(Offer::pool)
            .distinct()
            .toList();
    for (Offer offer : givers) {
      for (ResourceName other : pools) {
        if (offer.grant().kind() == Kind.NODES && !other.equals(offer.pool())) {
          sharedWith
              .computeIfAbsent(offer.pool(), _ -> new TreeMap<>())
              .computeIfAbsent(other, _ -> new TreeSet<>())
              .add(node);
        }
      }
    }
  }

  private static void add(
      Map<ResourceName, Map<Offer, String>> byPool, ResourceName pool, Offer offer, Rival rival) {
    if (offer.pool().equals(pool)) {
      String name = offer.grant().name();
      byPool
          .computeIfAbsent(rival.offer().pool(), _ -> new LinkedHashMap<>())
          .putIfAbsent(
              offer, name.equals(rival.hardware()) ? name : name + " (" + rival.hardware() + ")");
    }
  }

  private List<String> nodes(Grant grant) {
    return grant.hardware().stream()
        .flatMap(name -> targets.of(name).nodes().stream())
        .filter(node -> !Grant.isControlNode(node))
        .toList();
  }

  private void findLeftOut(List<Pool> pools, Predicate<ResourceName> hasLeftOut) {
    Map<String, Offer> vfs = new HashMap<>();
    pools.stream()
        .flatMap(Offer::allOf)
        .filter(offer -> offer.grant().kind() == Kind.VF)
        .forEach(offer -> nodes(offer.grant()).forEach(node -> vfs.putIfAbsent(node, offer)));
    for (Pool pool : vfs.isEmpty() ? List.<Pool>of() : pools) {
      Map<Offer, Rival> found = new LinkedHashMap<>();
      for (Offer offer :
          Offer.allOf(pool).filter(each -> each.grant().kind().borrowsFunction()).toList()) {
        for (Use use : uses(offer.grant())) {
          Offer vf = vfs.get(use.hardware());
          if (vf != null) {
            found.putIfAbsent(offer, new Rival(vf, use.hardware()));
          }
        }
      }
      Set<String> lostIds = new HashSet<>();
      found.keySet().forEach(offer -> lostIds.addAll(offer.grant().ids()));
      boolean hasOthers =
          Offer.allOf(pool)
              .anyMatch(offer ->
                  !found.containsKey(offer)
                      && offer.grant().ids().stream().noneMatch(lostIds::contains));
      if (hasOthers || hasLeftOut.test(pool.name())) {
        leftOut.putAll(found);
      }
    }
  }

  /**
   * A node is shared if a pool gives it to many containers, or if it comes with several different
   * devices, as a sound card's control node does. One device that is offered twice is not.
   */
  private boolean isSharedOnPurpose(List<Offer> offers) {
    if (offers.stream().anyMatch(offer -> offer.grant().kind() == Kind.SHARED)) {
      return true;
    }
    List<List<String>> devices =
        offers.stream()
            .filter(offer -> offer.grant().kind() == Kind.NODES)
            .map(offer -> nodes(offer.grant()))
            .sorted(Comparator.comparingInt(List::size))
            .toList();
    return IntStream.range(1, devices.size())
        .anyMatch(i -> !devices.get(i).containsAll(devices.get(i - 1)));
  }

  /**
   * Each offer gets only a few rivals for each piece of hardware, so that this takes linear time.
   */
  private void findRivals(String hardware, List<Offer> offers) {
    List<Offer> exclusive =
        offers.stream()
            .filter(offer -> uses(offer.grant()).contains(new Use(hardware, true)))
            .toList();
    if (exclusive.isEmpty()) {
      return;
    }
    poolsByContested.put(hardware, poolsOf(offers));
    poolsByExclusive.put(hardware, poolsOf(exclusive));
    for (Offer one : exclusive.stream().limit(MAX_RIVALS).toList()) {
      for (Offer other : offers) {
        if (!other.equals(one)) {
          addRival(other, new Rival(one, hardware));
          addRival(one, new Rival(other, hardware));
        }
      }
    }
  }

  private static Set<String> poolsOf(List<Offer> offers) {
    return offers.stream().map(offer -> offer.pool().toString()).collect(Collectors.toSet());
  }

  private void addRival(Offer offer, Rival rival) {
    contested.computeIfAbsent(offer, _ -> new LinkedHashSet<>()).add(rival);
  }
}
