package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.ownership.Overlaps.Use;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which devices have offered each piece of hardware. When it passes to another pool, the
 * kubelet, an old Holdfast pod or another plugin may still give it out under the old name for a
 * while, although no pod holds it yet.
 */
final class Moves {
  /** For this long the kubelet, or {@code Allocate}, may still go by the old pool's list. */
  static final Duration RELEASE_DELAY = Duration.ofSeconds(2);

  /** A device through which a pool gives hardware to one container; with no ID, to many. */
  private record Owner(String resource, String deviceId) {
    // Thousands of owners have the same resource.
    Owner {
      resource = resource.intern();
    }

    boolean shares() {
      return deviceId.isEmpty();
    }
  }

  private final AllocatedDevices kubelet;

  /**
   * For each piece of hardware, the devices through which it was offered and may still be held.
   * This is stored in hardware.json.
   */
  private final Map<String, List<Owner>> owners = new TreeMap<>();

  /**
   * The offers of the last scan, with a hash of their uses. Unchanged ones need no second check.
   */
  private Map<Offer, Integer> accepted = Map.of();

  /** The devices of the last scan. Before the first scan, the stored ones stand in. */
  private @Nullable Set<Owner> lastOffered;

  /**
   * When a shared pool stopped offering a piece of hardware, for the last {@link #RELEASE_DELAY}.
   * The time is {@code Instant.MAX} while the pool still offers it.
   */
  private final Map<Map.Entry<String, Owner>, Instant> sharedUntil = new HashMap<>();

  /**
   * The device nodes that have been renumbered since the last scan, each with the VF for which
   * Allocate has given it out.
   */
  private Map<String, Offer> renumbered = new ConcurrentHashMap<>();

  private Map<Owner, Instant> releasedAt = Map.of();
  private long revision;

  Moves(AllocatedDevices kubelet) {
    this.kubelet = kubelet;
  }

  boolean wasOffered(String hardware, ResourceName pool) {
    return owners.getOrDefault(hardware, List.of()).stream()
        .anyMatch(owner -> owner.resource().equals(pool.toString()));
  }

  /** Starts a scan's set of renumbered nodes, and records the owners in the last one. */
  Map<String, Offer> nextRenumbered() {
    renumbered.forEach((node, offer) -> add(node, ownerOf(offer)));
    renumbered = new ConcurrentHashMap<>();
    return renumbered;
  }

  /** Adds stored owners: the pod before this one may have offered more since this one started. */
  void merge(JsonValue json) {
    accepted = Map.of();
    json.get("offered")
        .fields()
        .forEach((hardware, list) ->
            list.items()
                .forEach(owner ->
                    add(
                        hardware,
                        new Owner(owner.get("resource").text(), owner.get("id").text()))));
    json.get("nodes")
        .fields()
        .forEach((resource, nodes) ->
            nodes
                .fields()
                .forEach((node, ids) ->
                    ids.items().forEach(id -> add(node, new Owner(resource, id.text())))));
  }

  /** A node can have 25,000 device nodes, so those are stored under their resource's name. */
  Json.Builder toJson() {
    Map<String, List<Object>> offered = new TreeMap<>();
    Map<String, Map<String, List<String>>> nodes = new TreeMap<>();
    owners.forEach((hardware, list) -> {
      for (Owner owner : list) {
        if (isNode(hardware)) {
          nodes
              .computeIfAbsent(owner.resource(), _ -> new TreeMap<>())
              .computeIfAbsent(hardware, _ -> new ArrayList<>(1))
              .add(owner.deviceId());
        } else {
          offered
              .computeIfAbsent(hardware, _ -> new ArrayList<>())
              .add(Json.object().with("resource", owner.resource()).with("id", owner.deviceId()));
        }
      }
    });
    return Json.object().with("offered", offered).with("nodes", nodes);
  }

  private static boolean isNode(String hardware) {
    return hardware.startsWith("/");
  }

  /** Grows whenever {@link #toJson()} changes. */
  long revision() {
    return revision;
  }

  private void add(String hardware, Owner owner) {
    List<Owner> known = owners.getOrDefault(hardware, List.of());
    if (!known.contains(owner)) {
      owners.put(hardware, Stream.concat(known.stream(), Stream.of(owner)).toList());
      revision++;
    }
  }

  private static Owner ownerOf(Offer offer) {
    List<String> ids = offer.grant().ids();
    return new Owner(offer.pool().toString(), ids.isEmpty() ? "" : ids.getFirst());
  }

  /** The checks of one scan. It reads the kubelet's lists at most once, and only when needed. */
  final class Check {
    private final Overlaps overlaps;
    private final Set<Owner> wanted = new HashSet<>();
    private final Set<Map.Entry<String, Owner>> wantedHardware = new HashSet<>();
    private final Map<Owner, Instant> released = new HashMap<>();
    private final boolean oldPodGone;
    private final Instant now;
    private Optional<String> failure;
    private @Nullable Map<String, Set<String>> listed;

    /**
     * @param failure why the kubelet's checkpoint cannot be read
     */
    Check(
        List<Offer> offers,
        Overlaps overlaps,
        Optional<String> failure,
        boolean oldPodGone,
        Instant now) {
      this.overlaps = overlaps;
      for (Offer offer : offers) {
        wantedHardware.addAll(ownersIn(offer).entrySet());
        if (overlaps.isExclusive(offer.grant())) {
          wanted.add(ownerOf(offer));
        }
      }
      this.failure = failure;
      this.oldPodGone = oldPodGone;
      this.now = now;
    }

    /** Why the pool must not offer this yet, although no pod is known to hold it. */
    Optional<String> obstacle(Offer offer) {
      if (Objects.equals(accepted.get(offer), usesHash(offer))) {
        // The offer is unchanged since the last scan. But while the checkpoint cannot be read, a
        // pod may hold the hardware through a pool that has left the config since.
        return failure.isEmpty()
            ? failure
            : unknownHolder(former(offer).values().stream().flatMap(List::stream).toList());
      }
      List<Owner> former = former(offer).values().stream().flatMap(List::stream).toList();
      // A device that is still offered has only had its nodes renumbered.
      List<Owner> left =
          former.stream()
              .filter(owner ->
                  !wanted.contains(owner) && !owner.resource().equals(ownerOf(offer).resource()))
              .toList();
      if (wasLastOffered(offer)) {
        return unknownHolder(former).or(() -> offeredByOldPod(offer, left.isEmpty()));
      }
      // An owner in hardware.json can be months old, and a shared or generic pool must not lose
      // devices for a moment at each start. So if either pool is of those kinds, the offer waits
      // only for an owner that this process itself has offered.
      left.stream()
          .filter(owner ->
              (!offer.grant().kind().borrowsFunction() && !owner.shares())
                  || releasedAt.containsKey(owner)
                  || hasJustOffered(owner, offer))
          .forEach(owner -> released.put(owner, releasedAt.getOrDefault(owner, now)));
      return justReleased(left)
          .or(() -> listedElsewhere(offer, left))
          .or(() -> unknownHolder(former))
          .or(() -> offeredByOldPod(offer, false));
    }

    boolean listsDevicesOf(ResourceName resource) {
      return listed().containsKey(resource.toString());
    }

    /** Whether the kubelet lists the offer's device. */
    boolean isListed(Offer offer) {
      return isListed(ownerOf(offer));
    }

    /** Records what the pools offer, and forgets the former owners of that hardware. */
    void finish(List<Offer> offered, List<Held> held) {
      if (failure.isEmpty() && oldPodGone) {
        forgetUnusedNodes(held);
      }
      sharedUntil.replaceAll((_, until) -> until.isAfter(now) ? now : until);
      sharedUntil.values().removeIf(until -> Durations.elapsed(until, RELEASE_DELAY, now));
      Set<Owner> devices = new HashSet<>();
      for (Offer offer : offered) {
        if (failure.isEmpty() && (oldPodGone || !wasLastOffered(offer))) {
          former(offer).forEach(this::forget);
        }
        ownersIn(offer)
            .forEach((hardware, owner) -> {
              devices.add(owner);
              add(hardware, owner);
              if (owner.shares()) {
                sharedUntil.put(Map.entry(hardware, owner), Instant.MAX);
              }
            });
      }
      accepted =
          offered.stream()
              .collect(Collectors.toMap(offer -> offer, this::usesHash, (first, _) -> first));
      lastOffered = devices;
      releasedAt = released;
    }

    /** A shared CPU has no owner, because pinning takes the containers off it when it moves. */
    private Map<String, Owner> ownersIn(Offer offer) {
      Map<String, Owner> found = new HashMap<>();
      for (Use use : overlaps.uses(offer.grant())) {
        if (use.exclusive()) {
          found.put(use.hardware(), ownerOf(offer));
        } else if (!offer.grant().kind().isCpu()) {
          found.putIfAbsent(use.hardware(), new Owner(offer.pool().toString(), ""));
        }
      }
      return found;
    }

    /**
     * Nodes come and go under ever new names. One that is neither wanted nor held needs no owner.
     */
    private void forgetUnusedNodes(List<Held> held) {
      Set<String> inUse = new HashSet<>();
      wantedHardware.forEach(each -> inUse.add(each.getKey()));
      held.stream()
          .flatMap(Held::hardware)
          .forEach(name -> inUse.addAll(overlaps.targets().of(name).nodes()));
      if (owners.keySet().removeIf(hardware -> isNode(hardware) && !inUse.contains(hardware))) {
        revision++;
      }
    }

    private int usesHash(Offer offer) {
      return overlaps.uses(offer.grant()).hashCode();
    }

    private void forget(String hardware, List<Owner> former) {
      owners.computeIfPresent(
          hardware,
          (_, all) ->
              all.size() == former.size()
                  ? null
                  : all.stream().filter(owner -> !former.contains(owner)).toList());
      revision++;
    }

    /**
     * A shared pool has one owner for all of its hardware, so the pieces that this offer uses are
     * looked up one by one.
     */
    private boolean hasJustOffered(Owner owner, Offer offer) {
      return owner.shares()
          ? overlaps.uses(offer.grant()).stream()
              .anyMatch(use -> sharedUntil.containsKey(Map.entry(use.hardware(), owner)))
          : lastOffered != null && lastOffered.contains(owner);
    }

    private boolean wasLastOffered(Offer offer) {
      if (!wanted.contains(ownerOf(offer))) {
        return false;
      }
      return lastOffered == null
          ? wasOffered(overlaps.uses(offer.grant()).getFirst().hardware(), offer.pool())
          : lastOffered.contains(ownerOf(offer));
    }

    /** By the offer's hardware, the other devices that offered it and no longer do. */
    private Map<String, List<Owner>> former(Offer offer) {
      Map<String, List<Owner>> found = new LinkedHashMap<>();
      for (Use use : overlaps.uses(offer.grant())) {
        List<Owner> others =
            owners.getOrDefault(use.hardware(), List.of()).stream()
                .filter(owner ->
                    (use.exclusive() || !owner.shares())
                        && !wantedHardware.contains(Map.entry(use.hardware(), owner)))
                .toList();
        if (!others.isEmpty()) {
          found.put(use.hardware(), others);
        }
      }
      return found;
    }

    private Optional<String> justReleased(List<Owner> left) {
      return left.stream()
          .filter(owner ->
              !Durations.elapsed(released.getOrDefault(owner, Instant.MIN), RELEASE_DELAY, now))
          .findFirst()
          .map(owner -> "it has just left " + owner.resource());
    }

    private Optional<String> unknownHolder(List<Owner> former) {
      return former.stream()
          .findFirst()
          .flatMap(owner ->
              failure.map(why -> "a pod may hold it as " + owner.resource() + ", and " + why));
    }

    /** Finds another plugin or installation that lists the function. Its ID is the same in each. */
    private Optional<String> listedElsewhere(Offer offer, List<Owner> left) {
      Owner own = ownerOf(offer);
      return (offer.grant().kind().isFunction() ? listed().keySet() : Set.<String>of())
          .stream()
              .map(resource -> new Owner(resource, own.deviceId()))
              // This installation no longer serves its former resources, whatever the kubelet still
              // lists of them.
              .filter(owner -> isListed(owner) && !wanted.contains(owner) && !left.contains(owner))
              .findFirst()
              .map(owner -> "the kubelet still lists it as " + owner.resource());
    }

    /**
     * The old pod serves again if the rollout fails. So until it has gone, this pod offers hardware
     * only under the name that the old pod gives it.
     */
    private Optional<String> offeredByOldPod(Offer offer, boolean neverMoved) {
      Owner own = ownerOf(offer);
      if (oldPodGone || !wanted.contains(own)) {
        return Optional.empty();
      }
      // A kubelet that has just started lists nothing, and only the stored state can tell.
      boolean sameName = listed().containsKey(own.resource()) ? isListed(own) : neverMoved;
      return sameName
          ? Optional.empty()
          : Optional.of("the old Holdfast pod may still offer it under another name");
    }

    private boolean isListed(Owner owner) {
      return listed().getOrDefault(owner.resource(), Set.of()).contains(owner.deviceId());
    }

    private Map<String, Set<String>> listed() {
      if (listed == null) {
        try {
          listed = kubelet.listed(wanted.stream().map(Owner::deviceId).collect(Collectors.toSet()));
        } catch (IOException e) {
          listed = Map.of();
          failure = Optional.of(DeviceOwners.unreadable(e));
        }
      }
      return listed;
    }
  }
}
