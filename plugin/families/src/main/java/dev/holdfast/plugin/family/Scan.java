package dev.holdfast.plugin.family;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Exclusion;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.host.HostView;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The input of one pool's discovery. Nothing can be changed through it: what discovery wants to
 * have remembered, it returns with the pool as an {@link Observation}.
 *
 * @param excluded by name, the grants of the whole pool that it must not give out
 * @param earlierPools the pools that this scan has discovered so far, in order
 */
public record Scan(
    ResourceName pool,
    HostView host,
    History history,
    Map<String, Exclusion> excluded,
    List<Pool> earlierPools) {

  /** What earlier scans have established. */
  public interface History {
    /** Whether the pool was the last to offer this hardware, in this process or an earlier one. */
    boolean wasOffered(String hardware, ResourceName pool);

    /**
     * Whether the setup has lasted for a while. In a pool's first scan, a new one counts as such.
     */
    boolean hasSettled(Observation.Setup setup, ResourceName pool);

    /** Whether the link counts as up, given that a change must last before it counts. */
    boolean isUp(Observation.Link link);

    Optional<String> lastHardwareNamed(String interfaceName);
  }

  public Scan {
    excluded = Map.copyOf(excluded);
    earlierPools = List.copyOf(earlierPools);
  }

  /** The pool that first made this observation in this scan, unless it is this pool. */
  public Optional<ResourceName> earlierPoolWith(Observation observation) {
    return earlierPools.stream()
        .filter(earlier -> earlier.effects().attachments().contains(observation))
        .map(Pool::name)
        .findFirst()
        .filter(name -> !name.equals(pool));
  }

  public Optional<Exclusion> exclusionOf(String grant) {
    return Optional.ofNullable(excluded.get(grant));
  }

  /** The hardware that last had this interface name, which is how a pool outlasts a rename. */
  public Optional<String> lastHardwareNamed(String interfaceName) {
    for (Pool earlier : earlierPools.reversed()) {
      for (Pool.Attachment observation : earlier.effects().attachments()) {
        if (observation instanceof Observation.InterfaceName(String name, String hardware)
            && name.equals(interfaceName)) {
          return Optional.of(hardware);
        }
      }
    }
    return history.lastHardwareNamed(interfaceName);
  }
}
