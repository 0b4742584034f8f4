package dev.holdfast.plugin.core.model;

import java.util.List;
import java.util.OptionalInt;

/**
 * An adapter or a PF behind a pool, as one scan found it. The watchdog remembers these, and so can
 * name one that has gone or has lost its link.
 *
 * @param ids the pool's devices on this port; none if every device gives the port itself
 * @param linksUp empty if the host cannot tell
 * @param linkLosses the kernel's count of lost carriers
 * @param setup changes when the port is reconfigured
 * @param unhealthy whether the pool has stopped counting it, because its link is down
 */
public record PortState(
    String address,
    String interfaceName,
    List<String> ids,
    OptionalInt linksUp,
    long linkLosses,
    String setup,
    boolean unhealthy)
    implements Pool.Attachment {
  public PortState asUnhealthy() {
    return new PortState(address, interfaceName, ids, linksUp, linkLosses, setup, true);
  }

  public boolean isDown() {
    return linksUp.orElse(1) == 0;
  }
}
