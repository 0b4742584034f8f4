package dev.holdfast.plugin.core.ownership;

import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.ownership.Overlaps.Use;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/**
 * Finds the container that keeps an offer from being given out. Both a scan and Allocate ask this,
 * so they follow one rule.
 */
final class Holders {
  /** How a container has a piece of hardware. */
  private enum Hold {
    /** Nobody else may use it at all. */
    ALONE,
    /** Nobody else may have it to itself. */
    USES,
    /** As USES, but it has only a part of it, such as the serial port of a USB device. */
    IN_PART,
    /** As USES, if the container has not restarted since its link or CDI name led there. */
    FORMERLY,
    /** As USES, but only while its pool has it: pinning then moves the container away. */
    FOLLOWS_POOL
  }

  private record Holding(Held held, Hold hold) {}

  /** A container, and the hardware of an offer that it has. */
  record Conflict(Held held, String hardware, boolean former) {
    String describe(String pod, String grantName) {
      if (former) {
        return "%s may still have %s from before it was renumbered; delete that pod"
            .formatted(pod, hardware);
      }
      return pod
          + " holds "
          + (hardware.equals(grantName) ? "it" : hardware)
          + " as "
          + held.resource();
    }
  }

  private final Overlaps overlaps;
  private final Map<String, List<Holding>> byHardware = new HashMap<>();

  /** Only the {@code wanted} hardware is indexed, since pods can hold thousands of IDs. */
  Holders(
      List<Held> held, Map<Held, Set<String>> formerNodes, Overlaps overlaps, Set<String> wanted) {
    this.overlaps = overlaps;
    for (Held each : held) {
      BiConsumer<String, Hold> add =
          (hardware, hold) -> {
            if (wanted.contains(hardware)) {
              byHardware
                  .computeIfAbsent(hardware, _ -> new ArrayList<>())
                  .add(new Holding(each, hold));
            }
          };
      // Every SR-IOV plugin takes a function's address for its ID.
      each.ids().forEach(id -> add.accept(id, Hold.ALONE));
      for (Grant grant : each.named()) {
        if (grant.kind().isCpu()) {
          Hold hold = grant.kind() == Grant.Kind.CPUS ? Hold.ALONE : Hold.FOLLOWS_POOL;
          grant.hardware().forEach(cpu -> add.accept(cpu, hold));
        }
      }
      Hold onNodes = each.hasFunctions() ? Hold.ALONE : Hold.USES;
      each.hardware()
          .filter(name -> !name.startsWith(Grant.CPU_PREFIX))
          .map(overlaps.targets()::of)
          .forEach(target -> {
            target.nodes().forEach(node -> add.accept(node, onNodes));
            target.usbNode().ifPresent(whole -> add.accept(whole, Hold.IN_PART));
            if (Collections.disjoint(target.devices(), each.ids())) {
              target.devices().forEach(device -> add.accept(device, Hold.IN_PART));
            }
          });
      formerNodes.getOrDefault(each, Set.of()).forEach(node -> add.accept(node, Hold.FORMERLY));
    }
  }

  /** {@code excused} are the containers that do not count. */
  Optional<Conflict> conflict(Offer offer, List<Use> uses, Predicate<Held> excused) {
    Optional<Conflict> indirect = Optional.empty();
    for (Use use : uses) {
      List<Holding> holdings = byHardware.getOrDefault(use.hardware(), List.of());
      for (Holding holding : holdings) {
        if (conflicts(offer, use, holding, holdings) && !excused.test(holding.held())) {
          Optional<Conflict> found =
              Optional.of(
                  new Conflict(holding.held(), use.hardware(), holding.hold() == Hold.FORMERLY));
          // A message should name the node that the pod has, and not the function behind it.
          if (holding.hold() != Hold.IN_PART) {
            return found;
          }
          indirect = indirect.or(() -> found);
        }
      }
    }
    return indirect;
  }

  /**
   * The pairs of pods that have one node or CPU, each under an ID of its own, although one of them
   * was to have it alone. {@code exclusive} has the offers that give each piece in that way.
   */
  Collection<List<Conflict>> heldTwice(Map<String, List<Offer>> exclusive) {
    Map<Set<String>, List<Conflict>> byPods = new LinkedHashMap<>();
    for (String hardware :
        byHardware.keySet().stream().filter(exclusive::containsKey).sorted().toList()) {
      List<Holding> holdings =
          byHardware.getOrDefault(hardware, List.of()).stream()
              .filter(holding ->
                  holding.hold() == Hold.ALONE
                      || (holding.hold() == Hold.USES && hardware.startsWith("/")))
              .toList();
      Optional<Held> owner =
          holdings.stream()
              .filter(holding ->
                  holding.hold() == Hold.ALONE
                      || exclusive.getOrDefault(hardware, List.of()).stream()
                          .anyMatch(offer -> offer.isHeldBy(holding.held())))
              .map(Holding::held)
              .findFirst();
      for (Holding holding : owner.isPresent() ? holdings : List.<Holding>of()) {
        Held first = owner.orElseThrow();
        Held other = holding.held();
        if (!other.podUid().equals(first.podUid())
            && !other.hasAny(first.resource(), first.ids())) {
          byPods.putIfAbsent(
              Set.of(first.podUid(), other.podUid()),
              List.of(new Conflict(first, hardware, false), new Conflict(other, hardware, false)));
        }
      }
    }
    return byPods.values();
  }

  private boolean conflicts(Offer offer, Use use, Holding holding, List<Holding> all) {
    // A holder of this very device is no conflict: the kubelet gives the same ID again only when
    // that holder has finished.
    if (offer.isHeldBy(holding.held())) {
      return false;
    }
    boolean stillInItsPool = overlaps.isContestedBy(holding.held().resource(), use.hardware());
    if (use.exclusive()) {
      return holding.hold() != Hold.FOLLOWS_POOL || stillInItsPool;
    }
    // If pods of both pools have the hardware already, withholding it would separate nothing, and
    // would only take IDs from running pods.
    boolean bothHaveIt = stillInItsPool && all.stream().anyMatch(own -> offer.isHeldBy(own.held()));
    boolean alone =
        holding.hold() == Hold.ALONE
            || (holding.hold() == Hold.USES
                && overlaps.isExclusiveIn(holding.held().resource(), use.hardware()));
    return alone && !bothHaveIt;
  }
}
