package dev.holdfast.plugin.family.generic;

import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.host.HostView;
import java.util.List;

/** One entry of a device's {@code groups}. */
sealed interface Group permits PathGroup, UsbGroup {
  /** Returns the group's devices on this host, and tells {@code misses} what matches nothing. */
  List<DeviceSet> find(HostView host, PoolBuilder pool, List<String> misses);

  /** This group's part of the pool's fingerprint. */
  String fingerprint();
}
