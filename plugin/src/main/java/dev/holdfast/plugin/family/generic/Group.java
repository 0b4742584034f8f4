package dev.holdfast.plugin.family.generic;

import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.host.HostView;
import java.util.List;

/** One entry of a device's {@code groups}. */
sealed interface Group permits PathGroup, UsbGroup {
  /** What the host has for this group. Says through {@code pool} what is missing. */
  List<DeviceSet> find(HostView host, PoolBuilder pool);

  /** As {@link PoolDefinition#fingerprint}. */
  String fingerprint();
}
