package dev.holdfast.plugin.inventory;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Pool.Claim;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Remembers which pools have offered each piece of hardware, and withholds hardware that moves to
 * another pool until that is safe. The kubelet counts devices per resource name, so it would give a
 * moved device to a second pod while the first still has it.
 *
 * <p>Each scan calls {@link #withhold} with what the pools want, and then {@link #record} with what
 * they offer. {@link OwnershipCheck} has the rules that depend on the kubelet's records.
 */
public final class DeviceOwners {
  /** For this long the kubelet, or {@code Allocate}, may still go by the old pool's list. */
  static final Duration RELEASE_DELAY = Duration.ofSeconds(2);

  /** A device through which a pool gives a piece of hardware to one container. */
  record Owner(String resource, String deviceId) {}

  /** A pool's claim on a piece of hardware. */
  record PoolClaim(String pool, Claim claim) {}

  private final AllocatedDevices kubelet;
  private final BooleanSupplier ownsNode;

  /** By hardware, every device through which a pod may hold it. This is stored on the node. */
  private final Map<String, Set<Owner>> owners = new TreeMap<>();

  /** By hardware, the devices of the last scan. Before the first scan, the stored ones stand in. */
  private Map<String, Set<Owner>> lastOffered = owners;

  /** The claims of the last scan, which need no second check. */
  private Set<PoolClaim> accepted = Set.of();

  private Map<Owner, Instant> releasedAt = Map.of();
  private long revision;

  /** {@code ownsNode} is false while the pod before this one runs. */
  public DeviceOwners(AllocatedDevices kubelet, BooleanSupplier ownsNode) {
    this.kubelet = kubelet;
    this.ownsNode = ownsNode;
  }

  /**
   * Decides on each new claim, and forgets the former owners of hardware that has safely moved.
   * Returns, for each pool, the hardware that it must not offer yet, and why.
   */
  public Map<ResourceName, Map<String, String>> withhold(List<Pool> pools, Instant now) {
    OwnershipCheck check = new OwnershipCheck(ownersIn(pools), kubelet, ownsNode.getAsBoolean());
    Map<Owner, Instant> released = new HashMap<>();
    Map<ResourceName, Map<String, String>> withheld = new HashMap<>();
    for (Pool pool : pools) {
      for (PoolClaim wanted : claimsOf(pool).filter(claim -> !accepted.contains(claim)).toList()) {
        String hardware = wanted.claim().hardware();
        List<Owner> former = formerOwners(wanted, check);
        Optional<String> obstacle;
        if (hasOwner(lastOffered, hardware, wanted.pool())) {
          obstacle = check.obstacleToKeeping(wanted, former);
        } else {
          former.forEach(owner -> released.put(owner, releasedAt.getOrDefault(owner, now)));
          obstacle = justReleased(former, now).or(() -> check.obstacleToTaking(wanted, former));
          if (obstacle.isEmpty() && !former.isEmpty()) {
            former.forEach(ownersOf(owners, hardware)::remove);
            revision++;
          }
        }
        obstacle.ifPresent(
            why -> withheld.computeIfAbsent(pool.name(), _ -> new HashMap<>()).put(hardware, why));
      }
    }
    releasedAt = released;
    return withheld;
  }

  /** Records what the pools offer. Call it before they are published. */
  public void record(List<Pool> pools) {
    accepted = pools.stream().flatMap(DeviceOwners::claimsOf).collect(Collectors.toSet());
    lastOffered = ownersIn(pools);
    lastOffered.forEach((hardware, offering) -> {
      if (ownersOf(owners, hardware).addAll(offering)) {
        revision++;
      }
    });
  }

  /** Makes the next scan check the hardware that is on offer already, too. */
  public void recheck() {
    accepted = Set.of();
  }

  /** Adds stored owners: the pod before this one may have offered more since this one started. */
  public void merge(JsonValue json) {
    recheck();
    json.fields()
        .forEach((hardware, list) -> {
          for (JsonValue owner : list.items()) {
            ownersOf(owners, hardware)
                .add(new Owner(owner.get("resource").text(), owner.get("id").text()));
          }
        });
  }

  public Object toJson() {
    Map<String, Object> json = new TreeMap<>();
    owners.forEach(
        (hardware, set) -> json.put(hardware, set.stream().map(DeviceOwners::toJson).toList()));
    return json;
  }

  private static Object toJson(Owner owner) {
    return Json.object().with("resource", owner.resource()).with("id", owner.deviceId());
  }

  boolean wasOffered(String hardware, ResourceName pool) {
    return hasOwner(owners, hardware, pool.toString());
  }

  /** Grows whenever a scan changes what {@link #toJson()} returns. */
  long revision() {
    return revision;
  }

  /** Pools that overlap on purpose are not among them: Allocate keeps those apart. */
  private List<Owner> formerOwners(PoolClaim wanted, OwnershipCheck check) {
    String hardware = wanted.claim().hardware();
    return owners.getOrDefault(hardware, Set.of()).stream()
        .filter(owner -> !owner.resource().equals(wanted.pool()))
        .filter(owner -> !check.isWanted(hardware, owner))
        .toList();
  }

  private Optional<String> justReleased(List<Owner> former, Instant now) {
    return former.stream()
        .filter(
            owner -> !Durations.elapsed(releasedAt.getOrDefault(owner, now), RELEASE_DELAY, now))
        .findFirst()
        .map(owner -> "it has just left " + owner.resource());
  }

  private static Stream<PoolClaim> claimsOf(Pool pool) {
    String name = pool.name().toString();
    return pool.claims().stream().map(claim -> new PoolClaim(name, claim));
  }

  private static Map<String, Set<Owner>> ownersIn(List<Pool> pools) {
    Map<String, Set<Owner>> found = new HashMap<>();
    for (Pool pool : pools) {
      String name = pool.name().toString();
      for (Claim claim : pool.claims()) {
        claim
            .deviceId()
            .ifPresent(id -> ownersOf(found, claim.hardware()).add(new Owner(name, id)));
      }
    }
    return found;
  }

  private static Set<Owner> ownersOf(Map<String, Set<Owner>> byHardware, String hardware) {
    return byHardware.computeIfAbsent(hardware, _ -> new LinkedHashSet<>());
  }

  private static boolean hasOwner(
      Map<String, Set<Owner>> byHardware, String hardware, String pool) {
    return byHardware.getOrDefault(hardware, Set.of()).stream()
        .anyMatch(owner -> owner.resource().equals(pool));
  }
}
