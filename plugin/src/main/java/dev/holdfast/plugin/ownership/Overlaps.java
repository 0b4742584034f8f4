package dev.holdfast.plugin.ownership;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.Grant;
import dev.holdfast.plugin.model.Grant.Kind;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Targets;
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
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Compares the grants of one scan's pools with each other. It says which hardware is exclusive,
 * which grants a pool leaves out, and which ones compete. It knows nothing of pods.
 */
final class Overlaps {
  /** One piece of hardware in an offer. */
  record Use(String hardware, boolean exclusive) {}

  /** Another offer with the same hardware. */
  record Rival(Offer offer, String hardware) {}

  private final Targets targets;
  private final Set<String> sharedNodes = new HashSet<>();
  private final Map<String, Set<String>> poolsByContested = new HashMap<>();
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
      if (isSharedOnPurpose(offers)) {
        sharedNodes.add(hardware);
      }
    });
    byHardware.forEach(this::findRivals);
  }

  Targets targets() {
    return targets;
  }

  /** The hardware in a grant. A borrowed node also uses the function behind it. */
  List<Use> uses(Grant grant) {
    Set<Use> uses = new LinkedHashSet<>();
    for (String node : nodes(grant)) {
      boolean shared = grant.kind() == Kind.NODES && sharedNodes.contains(node);
      uses.add(new Use(node, !grant.kind().isShared() && !shared));
    }
    if (grant.kind().borrowsFunction()) {
      for (String name : grant.hardware()) {
        targets.of(name).devices().forEach(device -> uses.add(new Use(device, false)));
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

  boolean anyContested() {
    return !contested.isEmpty();
  }

  /** What {@code check} says about one pool. The CPU family words its own overlaps. */
  List<String> warnings(ResourceName pool) {
    Map<ResourceName, Set<String>> lost = new LinkedHashMap<>();
    leftOut.forEach((offer, vf) -> add(lost, pool, offer, vf, offer.grant().name()));
    Map<ResourceName, Set<String>> shared = new LinkedHashMap<>();
    contested.forEach((offer, rivals) ->
        rivals.stream()
            .filter(_ -> !offer.grant().kind().isCpu())
            .forEach(rival -> add(shared, pool, offer, rival, describe(offer, rival))));
    List<String> warnings = new ArrayList<>();
    lost.forEach((owner, names) ->
        warnings.add(
            "it leaves out %s, because %s has those VFs; narrow this pool so that it does not select them"
                .formatted(Text.some(names, 4), owner)));
    shared.forEach((other, what) ->
        warnings.add(
            other.equals(pool)
                ? "several of its devices give the same hardware: %s. The pod that takes one of them keeps the others from every other pod; offer only one of them, or have one container ask for them all"
                    .formatted(Text.some(what, 4))
                : "it overlaps with %s in %s. The pod that takes it from one pool keeps it from the other; give it to one pool only"
                    .formatted(other, Text.some(what, 4))));
    return warnings;
  }

  private static String describe(Offer offer, Rival rival) {
    String name = offer.grant().name();
    if (rival.offer().pool().equals(offer.pool())) {
      return name + " (" + rival.hardware() + ")";
    }
    return name;
  }

  private static void add(
      Map<ResourceName, Set<String>> byPool,
      ResourceName pool,
      Offer offer,
      Rival rival,
      String what) {
    if (offer.pool().equals(pool)) {
      byPool.computeIfAbsent(rival.offer().pool(), _ -> new LinkedHashSet<>()).add(what);
    }
  }

  private List<String> nodes(Grant grant) {
    return grant.hardware().stream()
        .map(name -> targets.of(name).node())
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

  /** Each offer gets one rival for each piece of hardware, so that this takes linear time. */
  private void findRivals(String hardware, List<Offer> offers) {
    Optional<Offer> exclusive =
        offers.stream()
            .filter(offer -> uses(offer.grant()).contains(new Use(hardware, true)))
            .findFirst();
    for (Offer other : exclusive.isPresent() ? offers : List.<Offer>of()) {
      poolsByContested.computeIfAbsent(hardware, _ -> new HashSet<>()).add(other.pool().toString());
      if (!other.equals(exclusive.orElseThrow())) {
        addRival(other, new Rival(exclusive.orElseThrow(), hardware));
        addRival(exclusive.orElseThrow(), new Rival(other, hardware));
      }
    }
  }

  private void addRival(Offer offer, Rival rival) {
    contested.computeIfAbsent(offer, _ -> new LinkedHashSet<>()).add(rival);
  }
}
