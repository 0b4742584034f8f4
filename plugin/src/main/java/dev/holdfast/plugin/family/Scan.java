package dev.holdfast.plugin.family;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.plugin.host.HostView;
import java.util.Optional;

/** One look at the host, with what the inventory remembers of earlier ones. */
public interface Scan {
  HostView host();

  /**
   * Gives the hardware to the first pool that asks in this scan. Later ones get that pool's name.
   */
  Optional<ResourceName> takenBy(String hardware, ResourceName asking);

  /** Why the pool must not offer this hardware yet: a pod may hold it through another pool. */
  Optional<String> withheld(String hardware, ResourceName asking);

  /** Whether the pool was the last to offer this hardware, in this process or an earlier one. */
  boolean offeredBefore(String hardware, ResourceName asking);

  /** Whether the hardware has kept this state for a while. At start-up, everything has. */
  boolean settled(String hardware, Object state);

  /** The link's state with its flapping taken out. */
  boolean steadyUp(String link, boolean upNow);

  /**
   * The hardware that an interface name stands for: {@code now} if something has that name, else
   * whatever had it last. This is how a pool outlasts the renaming of its port.
   */
  Optional<String> hardwareNamed(String interfaceName, Optional<String> now);
}
