package dev.holdfast.plugin.family;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.model.AllocationPolicy;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Pool;
import java.util.List;
import java.util.Optional;

/** One pool as its config file describes it. */
public interface PoolDefinition {
  ResourceName name();

  Location location();

  /**
   * Everything in the config that decides this pool's devices and answers, and nothing else, so no
   * line numbers. When it changes, the pool may have fewer devices than before.
   */
  String fingerprint();

  /**
   * Finds the pool's devices, in file order and then pool order. It may be called several times in
   * one scan, and must change nothing that outlasts the call.
   */
  Pool discover(Scan scan);

  /**
   * This pool, when another file's pools choose their hardware before it. If they can leave it
   * fewer devices, they must be part of its fingerprint.
   */
  default PoolDefinition after(List<PoolDefinition> others) {
    return this;
  }

  /** Whether its grants can be VFs, which other pools then leave out. */
  default boolean takesVfs() {
    return false;
  }

  /** Whether it leaves out the VFs of other pools, so that their config decides its devices too. */
  default boolean leavesOutVfs() {
    return false;
  }

  /** The host's paths that the config names, which a capture must hold. */
  default List<String> namedPaths(HostView host) {
    return List.of();
  }

  /** False for a pool that has hardware and is no resource, so that the kubelet never sees it. */
  default boolean isAdvertised() {
    return true;
  }

  /**
   * Whether the config itself gives the pool no devices, with a count of 0 or an empty list. A key
   * that is absent does not say so, since it may only be misspelt.
   */
  default boolean isEmptied() {
    return false;
  }

  /** Which devices the kubelet should choose; empty to leave that to it. */
  default Optional<AllocationPolicy> policy() {
    return Optional.empty();
  }

  /** Whether to register the resource before it has ever had a device. */
  default boolean registersWhenEmpty() {
    return true;
  }

  /** Whether a device that returns has its old ID. If not, a new ID replaces a vanished one. */
  default boolean hasStableIds() {
    return true;
  }

  /** Whether later scans update the pool. If not, the first discovery with a device is kept. */
  default boolean rescans() {
    return true;
  }
}
