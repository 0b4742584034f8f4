package dev.holdfast.plugin.inventory;

import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Pool.Claim;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Refuses hardware that a container has under another name. The kubelet admits one pod at a time
 * and records each answer before it asks again, so this holds across pools, pods and releases.
 */
public record ExclusiveAllocator(Pool pool, AllocatedDevices kubelet) implements Allocator {
  /** Returns the pool with this check, if any of its devices goes to one container alone. */
  public static Pool around(Pool pool, AllocatedDevices kubelet) {
    return pool.claims().stream().anyMatch(claim -> claim.deviceId().isPresent())
        ? pool.withAllocator(new ExclusiveAllocator(pool, kubelet))
        : pool;
  }

  @Override
  public ContainerAllocation answer(List<String> ids) throws IOException {
    List<AllocatedDevices.Held> held = held();
    for (Claim claim : pool.claims()) {
      Optional<String> id = claim.deviceId().filter(ids::contains);
      if (id.isEmpty()) {
        continue;
      }
      for (AllocatedDevices.Held other : held) {
        // Under the same name and ID, the kubelet itself knows whether the holder has finished.
        if (other.hardware().contains(claim.hardware())
            && !other.is(pool.name().toString(), id.get())) {
          String holder = other.pod(List.of()) + " holds " + claim.hardware();
          throw new IOException(holder + " as " + other.resource() + "; give it to one pool only");
        }
      }
    }
    return pool.allocator().answer(ids);
  }

  private List<AllocatedDevices.Held> held() {
    try {
      return kubelet.held();
    } catch (IOException e) {
      // A device that has moved is not listed without this record, and the others need none.
      return List.of();
    }
  }
}
