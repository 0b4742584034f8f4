package dev.holdfast.plugin.family.generic;

import dev.holdfast.plugin.family.NearestMiss;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.host.HostView;
import java.util.List;

/** One entry of a device's {@code groups}. */
sealed interface Group permits PathGroup, UsbGroup {
  /**
   * Returns the group's devices on this host, and explains through {@code pool} what is missing.
   */
  List<DeviceSet> find(HostView host, PoolBuilder pool);

  /** Offers what the host has that comes near to this group. Call it only if the pool is empty. */
  void addNearest(HostView host, NearestMiss nearest);

  /** This group's part of the pool's fingerprint. */
  String fingerprint();
}
