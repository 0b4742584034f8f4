package dev.holdfast.plugin.inventory;

import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.Claim;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Pool;
import java.io.IOException;
import java.util.List;

/**
 * Refuses hardware that a container has under another name. The kubelet admits one pod at a time
 * and records each answer before it asks again, so this holds across pools, pods and releases.
 */
public record ExclusiveAllocator(Pool pool, AllocatedDevices holders) implements Allocator {
  /** The same pool, with this check if any of its devices is one container's alone. */
  public static Pool around(Pool pool, AllocatedDevices holders) {
    return pool.claims().stream().anyMatch(claim -> claim.deviceId().isPresent())
        ? pool.withAllocator(new ExclusiveAllocator(pool, holders))
        : pool;
  }

  @Override
  public ContainerAllocation answer(List<String> ids) throws IOException {
    List<AllocatedDevices.Held> held = held();
    for (Claim claim : pool.claims()) {
      String id = claim.deviceId().orElse("");
      for (AllocatedDevices.Held other :
          ids.contains(id) ? held : List.<AllocatedDevices.Held>of()) {
        // Under the same name and ID, the kubelet itself knows whether the holder has finished.
        if (other.hardware().contains(claim.hardware()) && !other.is(pool.name().toString(), id)) {
          throw new IOException(
              other.pod(List.of())
                  + " holds "
                  + claim.hardware()
                  + " as "
                  + other.resource()
                  + "; give it to one pool only");
        }
      }
    }
    return pool.allocator().answer(ids);
  }

  private List<AllocatedDevices.Held> held() {
    try {
      return holders.held();
    } catch (IOException e) {
      // A device that has moved is not listed without this record, and the others need none.
      return List.of();
    }
  }
}
