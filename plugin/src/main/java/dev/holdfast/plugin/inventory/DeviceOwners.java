package dev.holdfast.plugin.inventory;

import dev.holdfast.common.kubelet.PodDevices;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.model.Claim;
import dev.holdfast.plugin.model.Pool;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when hardware may pass to a pool. The kubelet counts devices per resource name, so it
 * would give a moved device to a second pod while the first still has it.
 */
public final class DeviceOwners {
  /** Covers the time in which the kubelet, or {@code Allocate}, may still go by the old list. */
  static final Duration QUIET = Duration.ofSeconds(2);

  private record Owner(String resource, String deviceId) {}

  private record Use(ResourceName pool, Claim claim) {}

  private final Map<String, Set<Owner>> givers = new TreeMap<>();
  private final AllocatedDevices holders;
  private final BooleanSupplier ownsNode;
  private final Map<Owner, Instant> droppedAt = new HashMap<>();
  private @Nullable Map<String, Set<Owner>> lastOffered;
  private Set<Use> checked = Set.of();
  private long changes;

  /** {@code ownsNode} is false while the pod before this one runs. */
  public DeviceOwners(AllocatedDevices holders, BooleanSupplier ownsNode) {
    this.ownsNode = ownsNode;
    this.holders = holders;
  }

  boolean offeredBefore(String hardware, ResourceName pool) {
    return offers(givers, hardware, pool);
  }

  /** For each of these pools, the hardware that it must not offer yet, and why. */
  public Map<ResourceName, Map<String, String>> withhold(List<Pool> pools, Instant now) {
    Evidence evidence = new Evidence(pools, now);
    Map<ResourceName, Map<String, String>> withheld = new HashMap<>();
    for (Use use : usesIn(pools)) {
      if (!checked.contains(use)) {
        evidence
            .obstacle(use.pool(), use.claim())
            .ifPresent(why ->
                withheld
                    .computeIfAbsent(use.pool(), _ -> new HashMap<>())
                    .put(use.claim().hardware(), why));
      }
    }
    droppedAt.clear();
    droppedAt.putAll(evidence.dropped);
    return withheld;
  }

  /** Makes the next scan look for holders of the hardware that is on offer already. */
  public void recheck() {
    checked = Set.of();
  }

  /** Call it before the pools are published. */
  public void record(List<Pool> pools) {
    checked = new HashSet<>(usesIn(pools));
    lastOffered = giversIn(pools);
    lastOffered.forEach((hardware, now) ->
        changes +=
            givers.computeIfAbsent(hardware, _ -> new LinkedHashSet<>()).addAll(now) ? 1 : 0);
  }

  public Object toJson() {
    Map<String, Object> json = new TreeMap<>();
    givers.forEach((hardware, list) ->
        json.put(
            hardware,
            list.stream()
                .map(giver ->
                    Json.object().with("resource", giver.resource()).with("id", giver.deviceId()))
                .toList()));
    return json;
  }

  /**
   * Adds to what is known: the pod before this one may have offered more since this one started.
   */
  public void merge(JsonValue json) {
    recheck();
    json.fields()
        .forEach((hardware, list) ->
            list.items()
                .forEach(giver ->
                    givers
                        .computeIfAbsent(hardware, _ -> new LinkedHashSet<>())
                        .add(new Owner(giver.get("resource").text(), giver.get("id").text()))));
  }

  long changes() {
    return changes;
  }

  private static List<Use> usesIn(List<Pool> pools) {
    return pools.stream()
        .flatMap(pool -> pool.claims().stream().map(claim -> new Use(pool.name(), claim)))
        .toList();
  }

  private static boolean offers(Map<String, Set<Owner>> books, String hardware, ResourceName pool) {
    return books.getOrDefault(hardware, Set.of()).stream()
        .anyMatch(giver -> giver.resource().equals(pool.toString()));
  }

  private static Map<String, Set<Owner>> giversIn(List<Pool> pools) {
    Map<String, Set<Owner>> found = new HashMap<>();
    for (Pool pool : pools) {
      for (Claim claim : pool.claims()) {
        claim
            .deviceId()
            .ifPresent(id ->
                found
                    .computeIfAbsent(claim.hardware(), _ -> new LinkedHashSet<>())
                    .add(new Owner(pool.name().toString(), id)));
      }
    }
    return found;
  }

  /** What one scan knows. It reads the kubelet's records at most once, and only for a new offer. */
  private final class Evidence {
    final Map<Owner, Instant> dropped = new HashMap<>();
    private final Map<String, Set<Owner>> offered;
    private final Instant now;
    // Asked before the records are read, so that they have all that the old pod gave out.
    private final boolean alone = ownsNode.getAsBoolean();
    private final Set<String> ids = new HashSet<>();
    private @Nullable List<AllocatedDevices.Held> held;
    private @Nullable List<PodDevices> named;
    private Map<String, Set<String>> listed = Map.of();
    private String failure = "";

    Evidence(List<Pool> pools, Instant now) {
      this.offered = giversIn(pools);
      this.now = now;
      offered.values().forEach(list -> list.forEach(giver -> ids.add(giver.deviceId())));
    }

    Optional<String> obstacle(ResourceName pool, Claim claim) {
      String hardware = claim.hardware();
      Set<Owner> known = givers.getOrDefault(hardware, new HashSet<>());
      // Pools that overlap on purpose get a warning elsewhere, and Allocate keeps them apart.
      List<Owner> earlier =
          known.stream()
              .filter(
                  giver -> !giver.resource().equals(pool.toString()) && !isOffered(hardware, giver))
              .toList();
      boolean staying = offers(Objects.requireNonNullElse(lastOffered, givers), hardware, pool);
      Optional<String> why =
          (staying ? Optional.<String>empty() : justLeft(earlier))
              .or(() -> holder(pool, claim, earlier))
              .or(() -> staying ? Optional.empty() : otherOffer(pool, hardware, earlier))
              .or(() -> oldPod(pool, claim, staying && earlier.isEmpty()));
      if (why.isEmpty() && failure.isEmpty() && !staying && known.removeAll(earlier)) {
        changes++;
      }
      return why;
    }

    private Optional<String> justLeft(List<Owner> earlier) {
      earlier.forEach(giver -> dropped.put(giver, droppedAt.getOrDefault(giver, now)));
      return earlier.stream()
          .filter(giver -> !Durations.elapsed(dropped.getOrDefault(giver, now), QUIET, now))
          .findFirst()
          .map(giver -> "it has just left " + giver.resource());
    }

    private Optional<String> holder(ResourceName pool, Claim claim, List<Owner> earlier) {
      String name = pool.toString();
      String hardware = claim.hardware();
      List<AllocatedDevices.Held> all = held();
      // A running pod whose device leaves the list fails at the kubelet's next restart.
      if (claim
          .deviceId()
          .filter(id -> all.stream().anyMatch(own -> own.is(name, id)))
          .isPresent()) {
        return Optional.empty();
      }
      return all.stream()
          .filter(other ->
              other.hardware().contains(hardware)
                  || earlier.stream()
                      .anyMatch(giver -> other.is(giver.resource(), giver.deviceId())))
          .filter(other -> !isOverlap(other, name, claim))
          .findFirst()
          .map(other -> other.pod(named()) + " holds it as " + other.resource());
    }

    /**
     * Whether the config itself gives the hardware to both, in a way that withholding cannot mend:
     * to a shared pool, or twice to one pool.
     */
    private boolean isOverlap(AllocatedDevices.Held other, String pool, Claim claim) {
      boolean samePool = other.resource().equals(pool);
      boolean shared = claim.deviceId().isEmpty();
      boolean offeredToHolder =
          other.ids().stream()
              .anyMatch(id -> isOffered(claim.hardware(), new Owner(other.resource(), id)));
      return (samePool && shared) || (offeredToHolder && (samePool || shared));
    }

    private Optional<String> otherOffer(ResourceName pool, String hardware, List<Owner> earlier) {
      if (!failure.isEmpty()) {
        return earlier.stream()
            .findFirst()
            .map(giver ->
                "a pod may hold it as "
                    + giver.resource()
                    + ", and the kubelet cannot be asked: "
                    + failure);
      }
      // Nobody serves this release's earlier names, whatever the kubelet has kept of them.
      return listed.keySet().stream()
          .map(resource -> new Owner(resource, hardware))
          .filter(giver ->
              !giver.resource().equals(pool.toString())
                  && !isOffered(hardware, giver)
                  && !earlier.contains(giver)
                  && isListed(giver))
          .findFirst()
          .map(giver -> "the kubelet still lists it as " + giver.resource());
    }

    /**
     * The old pod may serve again, so until it has gone this one offers only what that one does.
     */
    private Optional<String> oldPod(ResourceName pool, Claim claim, boolean neverMoved) {
      if (alone || claim.deviceId().isEmpty()) {
        return Optional.empty();
      }
      // A kubelet that has just started lists nothing, and only the stored state can tell.
      boolean same =
          listed.containsKey(pool.toString())
              ? isListed(new Owner(pool.toString(), claim.deviceId().get()))
              : neverMoved;
      return same
          ? Optional.empty()
          : Optional.of("the old Holdfast pod may still offer it under another name");
    }

    private boolean isOffered(String hardware, Owner giver) {
      return offered.getOrDefault(hardware, Set.of()).contains(giver);
    }

    private boolean isListed(Owner giver) {
      return listed.getOrDefault(giver.resource(), Set.of()).contains(giver.deviceId());
    }

    private List<AllocatedDevices.Held> held() {
      if (held == null) {
        try {
          // In this order, a device that is given out and withdrawn in between is seen.
          listed = holders.listed(ids);
          held = holders.held();
        } catch (IOException e) {
          held = List.of();
          failure = Text.cause(e);
        }
      }
      return held;
    }

    private List<PodDevices> named() {
      if (named == null) {
        named = holders.named();
      }
      return named;
    }
  }
}
