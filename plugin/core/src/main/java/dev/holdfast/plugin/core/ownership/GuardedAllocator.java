package dev.holdfast.plugin.core.ownership;

import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.ownership.Overlaps.Use;
import java.io.IOException;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Refuses hardware that a pod has taken since the last scan. The kubelet admits one pod at a time,
 * and records each container's answers before it asks for the next, so this holds across pools and
 * installations. A refusal fails the pod, so the kubelet is first steered to other devices.
 *
 * @param known the holders as of the last scan, for when the checkpoint cannot be read
 * @param excused the holders that do not count
 * @param contested the offers whose hardware a pod may have under another ID
 * @param renumbered the nodes that Allocate has found under another function than the scan did
 */
record GuardedAllocator(
    Pool pool,
    Overlaps overlaps,
    AllocatedDevices kubelet,
    List<Held> known,
    Map<Held, Set<String>> formerNodes,
    Predicate<Held> excused,
    Set<Offer> contested,
    Map<String, Offer> renumbered)
    implements Allocator.Guarded {

  @Override
  public Allocator unguarded() {
    return pool.allocator();
  }

  @Override
  public ContainerAllocation answer(List<String> ids) throws IOException {
    ContainerAllocation answer = unguarded().answer(ids);
    Map<Offer, List<Use>> wanted = new LinkedHashMap<>();
    for (Grant grant : pool.grants()) {
      if (grant.comesWith(ids)) {
        wanted.put(new Offer(pool.name(), grant), usesNow(grant, answer));
      }
    }
    Map<String, Offer> moved = new HashMap<>();
    boolean needsCheckpoint = false;
    for (Map.Entry<Offer, List<Use>> offer : wanted.entrySet()) {
      for (Use use : offer.getValue()) {
        if (offer.getKey().grant().kind().isFunction()
            && wanted.keySet().stream()
                .noneMatch(any -> any.grant().hardware().contains(use.hardware()))) {
          moved.put(use.hardware(), offer.getKey());
        }
        needsCheckpoint |= renumbered.containsKey(use.hardware());
      }
      needsCheckpoint |= contested.contains(offer.getKey());
    }
    List<Held> held = held(needsCheckpoint || !moved.isEmpty());
    // The kubelet gives a pod's ID again only once that pod has ended, or within that pod.
    Set<String> replaced =
        held.stream()
            .filter(each -> each.hasAny(pool.name().toString(), ids))
            .map(Held::podUid)
            .collect(Collectors.toSet());
    Holders holders = index(held, wanted);
    for (Map.Entry<Offer, List<Use>> offer : wanted.entrySet()) {
      Optional<Holders.Conflict> conflict =
          holders.conflict(
              offer.getKey(),
              offer.getValue(),
              excused.or(each -> replaced.contains(each.podUid())));
      if (conflict.isPresent()) {
        throw new IOException(
            conflict.get().describe(PodNames.byUid(conflict.get().held()), "")
                + ", and "
                + offer.getKey().grant().name()
                + " would give it to a second pod");
      }
    }
    renumbered.putAll(moved);
    return answer;
  }

  @Override
  public Set<String> contestedIds() {
    return contested.stream()
        .flatMap(offer -> offer.grant().ids().stream())
        .collect(Collectors.toSet());
  }

  @Override
  public List<List<String>> freeGroups(List<String> available) {
    Map<Offer, List<Use>> wanted = new LinkedHashMap<>();
    Offer.allOf(pool)
        .filter(contested::contains)
        .forEach(offer -> wanted.put(offer, overlaps.uses(offer.grant())));
    Holders holders = index(heldOrKnown(), wanted);
    Set<String> free = new LinkedHashSet<>(available);
    Map<String, List<String>> groups = new LinkedHashMap<>();
    wanted.forEach((offer, uses) -> {
      List<String> ids = offer.grant().ids().stream().filter(free::remove).toList();
      if (!ids.isEmpty() && holders.conflict(offer, uses, excused).isEmpty()) {
        groups.computeIfAbsent(groupOf(offer), _ -> new ArrayList<>()).addAll(ids);
      }
    });
    // The devices that take nothing from any other come first.
    return Stream.concat(free.stream().map(List::of), groups.values().stream()).toList();
  }

  private String groupOf(Offer offer) {
    return overlaps.rivalsOf(offer).stream()
        .filter(rival -> rival.offer().pool().equals(pool.name()))
        .map(Overlaps.Rival::hardware)
        .min(Comparator.naturalOrder())
        .orElse(offer.grant().name());
  }

  /** A function's nodes are looked up at each call, and can have other numbers than in the scan. */
  private List<Use> usesNow(Grant grant, ContainerAllocation answer) {
    Stream<String> nodes = answer.devices().stream().map(DeviceNode::containerPath);
    return overlaps.uses(
        !grant.kind().isFunction() || answer.devices().isEmpty()
            ? grant
            : new Grant(
                grant.name(),
                grant.kind(),
                grant.ids(),
                Stream.concat(Stream.of(grant.name()), nodes).toList()));
  }

  private Holders index(List<Held> held, Map<Offer, List<Use>> wanted) {
    Set<String> hardware = new HashSet<>();
    wanted.values().forEach(uses -> uses.forEach(use -> hardware.add(use.hardware())));
    return new Holders(held, formerNodes, overlaps, hardware);
  }

  /**
   * The checkpoint must be readable only if the device is contested or renumbered. For any other
   * device the holders of the last scan will do.
   */
  private List<Held> held(boolean needed) throws IOException {
    if (!needed) {
      return heldOrKnown();
    }
    try {
      return kubelet.held();
    } catch (IOException e) {
      throw new IOException(
          "another pod may have the same hardware, and " + DeviceOwners.unreadable(e));
    }
  }

  private List<Held> heldOrKnown() {
    try {
      return kubelet.held();
    } catch (IOException e) {
      return known;
    }
  }
}
