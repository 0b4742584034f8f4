package dev.holdfast.plugin.core.model;

import java.util.Optional;

/**
 * How the core treats a pool.
 *
 * @param stableIds whether a device that returns has its old ID. If not, a new ID replaces a
 *     vanished one
 * @param policy which devices the kubelet should choose; empty to leave that to the kubelet
 */
public record PoolOptions(
    Listing listing, Vfs vfs, boolean stableIds, Optional<AllocationPolicy> policy) {
  public static final PoolOptions DEFAULT =
      new PoolOptions(Listing.ALWAYS, Vfs.NONE, true, Optional.empty());

  /** When the resource is registered with the kubelet. */
  public enum Listing {
    ALWAYS,
    ONCE_IT_HAS_DEVICES,
    /** The pool only takes hardware from other pools, and the kubelet never sees it. */
    NEVER
  }

  /** What the pool has to do with VFs, so whose config can change its devices. */
  public enum Vfs {
    NONE,
    /** Its grants can be VFs. */
    TAKES,
    /** It leaves out the VFs that other pools take, so their config decides its devices too. */
    LEAVES_OUT
  }

  public boolean isAdvertised() {
    return listing != Listing.NEVER;
  }

  public PoolOptions with(Listing listing) {
    return new PoolOptions(listing, vfs, stableIds, policy);
  }

  public PoolOptions with(Vfs vfs) {
    return new PoolOptions(listing, vfs, stableIds, policy);
  }

  public PoolOptions with(Optional<AllocationPolicy> policy) {
    return new PoolOptions(listing, vfs, stableIds, policy);
  }

  public PoolOptions withUnstableIds() {
    return new PoolOptions(listing, vfs, false, policy);
  }
}
