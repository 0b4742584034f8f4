package dev.holdfast.plugin.inventory;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.inventory.AllocatedDevices.Held;
import dev.holdfast.plugin.inventory.DeviceOwners.Owner;
import dev.holdfast.plugin.inventory.DeviceOwners.PoolClaim;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks one scan's claims against the kubelet's records, which it reads at most once, and only
 * when needed. In each rule, {@code former} are the devices of other pools that offered the
 * hardware and no longer want it.
 */
final class OwnershipCheck {
  /** {@code failure} says why the records could not be read in full. */
  private record Records(
      Map<String, Set<String>> listed, List<Held> held, Optional<String> failure) {}

  private final Map<String, Set<Owner>> wanted;
  private final AllocatedDevices kubelet;
  private final boolean oldPodGone;
  private @Nullable Records records;
  private @Nullable List<PodDevices> pods;

  /**
   * @param wanted by hardware, the devices that this scan's pools want to offer
   * @param oldPodGone known before the records are read, so that they have all that it gave out
   */
  OwnershipCheck(Map<String, Set<Owner>> wanted, AllocatedDevices kubelet, boolean oldPodGone) {
    this.wanted = wanted;
    this.kubelet = kubelet;
    this.oldPodGone = oldPodGone;
  }

  boolean isWanted(String hardware, Owner owner) {
    return wanted.getOrDefault(hardware, Set.of()).contains(owner);
  }

  /** Why a pool must stop offering hardware that it offered last. */
  Optional<String> obstacleToKeeping(PoolClaim claim, List<Owner> former) {
    return heldByPod(claim, former).or(() -> offeredByOldPod(claim, former.isEmpty()));
  }

  /** Why a pool must not start to offer the hardware. */
  Optional<String> obstacleToTaking(PoolClaim claim, List<Owner> former) {
    return heldByPod(claim, former)
        .or(() -> listedElsewhere(claim, former))
        .or(() -> offeredByOldPod(claim, false));
  }

  private Optional<String> heldByPod(PoolClaim wants, List<Owner> former) {
    List<Held> held = records().held();
    Optional<String> id = wants.claim().deviceId();
    // A running pod whose device leaves the list fails at the kubelet's next restart.
    if (id.isPresent() && held.stream().anyMatch(own -> own.is(wants.pool(), id.get()))) {
      return Optional.empty();
    }
    return held.stream()
        .filter(other ->
            other.hardware().contains(wants.claim().hardware())
                || former.stream().anyMatch(owner -> other.is(owner.resource(), owner.deviceId())))
        .filter(other -> !isConfiguredOverlap(other, wants))
        .findFirst()
        .map(other -> other.pod(pods()) + " holds it as " + other.resource());
  }

  /**
   * Whether the config itself gives the hardware to both, in a way that withholding cannot mend: to
   * a shared pool, or twice to one pool.
   */
  private boolean isConfiguredOverlap(Held other, PoolClaim wants) {
    boolean samePool = other.resource().equals(wants.pool());
    boolean shared = wants.claim().deviceId().isEmpty();
    boolean holderStillOffered =
        other.ids().stream()
            .anyMatch(id -> isWanted(wants.claim().hardware(), new Owner(other.resource(), id)));
    return (samePool && shared) || (holderStillOffered && (samePool || shared));
  }

  /** Finds another plugin or release that lists the hardware. A VF's ID is the same in each. */
  private Optional<String> listedElsewhere(PoolClaim wants, List<Owner> former) {
    Optional<String> failure = records().failure();
    if (failure.isPresent()) {
      String unknown = ", and the kubelet cannot be asked: " + failure.get();
      return former.stream()
          .findFirst()
          .map(owner -> "a pod may hold it as " + owner.resource() + unknown);
    }
    String hardware = wants.claim().hardware();
    return records().listed().keySet().stream()
        .map(resource -> new Owner(resource, hardware))
        .filter(owner -> isListed(owner) && !owner.resource().equals(wants.pool()))
        // Nobody serves this release's former names, whatever the kubelet has kept of them.
        .filter(owner -> !isWanted(hardware, owner) && !former.contains(owner))
        .findFirst()
        .map(owner -> "the kubelet still lists it as " + owner.resource());
  }

  /** The old pod may serve again, so until it has gone this one offers only what that one does. */
  private Optional<String> offeredByOldPod(PoolClaim wants, boolean neverMoved) {
    Optional<String> id = wants.claim().deviceId();
    if (oldPodGone || id.isEmpty()) {
      return Optional.empty();
    }
    // A kubelet that has just started lists nothing, and only the stored state can tell.
    boolean sameName =
        records().listed().containsKey(wants.pool())
            ? isListed(new Owner(wants.pool(), id.get()))
            : neverMoved;
    return sameName
        ? Optional.empty()
        : Optional.of("the old Holdfast pod may still offer it under another name");
  }

  private boolean isListed(Owner owner) {
    return records().listed().getOrDefault(owner.resource(), Set.of()).contains(owner.deviceId());
  }

  private Records records() {
    if (records == null) {
      Set<String> ids = new HashSet<>();
      wanted.values().forEach(owners -> owners.forEach(owner -> ids.add(owner.deviceId())));
      Map<String, Set<String>> listed = Map.of();
      try {
        // In this order, a device that is given out and withdrawn between the reads is in one.
        listed = kubelet.listed(ids);
        records = new Records(listed, kubelet.held(), Optional.empty());
      } catch (IOException e) {
        records = new Records(listed, List.of(), Optional.of(Text.cause(e)));
      }
    }
    return records;
  }

  private List<PodDevices> pods() {
    if (pods == null) {
      pods = kubelet.named();
    }
    return pods;
  }
}
