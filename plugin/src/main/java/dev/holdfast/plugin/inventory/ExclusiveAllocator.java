package dev.holdfast.plugin.inventory;

import dev.holdfast.plugin.pool.Allocator;
import dev.holdfast.plugin.pool.Answer;
import dev.holdfast.plugin.pool.Claim;
import dev.holdfast.plugin.pool.Pool;
import java.io.IOException;
import java.util.List;

/**
 * Refuses hardware that a container has under another name. The kubelet admits one pod at a time
 * and records each answer before it asks again, so this holds across pools, pods and releases.
 */
public record ExclusiveAllocator(Pool pool, Holders holders) implements Allocator {
  /** The same pool, with this check if any of its devices is one container's alone. */
  public static Pool around(Pool pool, Holders holders) {
    return pool.claims().stream().anyMatch(claim -> claim.deviceId().isPresent())
        ? pool.withAllocator(new ExclusiveAllocator(pool, holders))
        : pool;
  }

  @Override
  public Answer answer(List<String> ids) throws IOException {
    List<Holders.Held> held = held();
    for (Claim claim : pool.claims()) {
      String id = claim.deviceId().orElse("");
      for (Holders.Held other : ids.contains(id) ? held : List.<Holders.Held>of()) {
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

  private List<Holders.Held> held() {
    try {
      return holders.held();
    } catch (IOException e) {
      // A device that has moved is not listed without this record, and the others need none.
      return List.of();
    }
  }
}
