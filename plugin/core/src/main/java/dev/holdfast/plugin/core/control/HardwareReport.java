package dev.holdfast.plugin.core.control;

import static java.util.Objects.requireNonNull;

import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.proto.control.PortStatus;
import dev.holdfast.proto.control.ResourceStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Adds the hardware behind each pool to its status, so that the watchdog can name what fails. */
final class HardwareReport {
  /** The status is sent every few seconds, so a node with more than this names only its ports. */
  static final int MAX_NAMES = 1024;

  private final Map<String, Pool> pools = new HashMap<>();
  private final boolean namesGrants;

  HardwareReport(List<Pool> all) {
    all.forEach(pool -> pools.put(pool.name().toString(), pool));
    namesGrants =
        all.stream()
                .filter(pool -> pool.attached(PortState.class).isEmpty())
                .mapToInt(pool -> pool.grants().size())
                .sum()
            <= MAX_NAMES;
  }

  ResourceStatus addTo(ResourceStatus resource) {
    Pool pool = requireNonNull(pools.get(resource.getName()));
    ResourceStatus.Builder status = resource.toBuilder();
    pool.attached(PortState.class).forEach(port -> status.addPorts(toStatus(port)));
    if (status.getPortsCount() == 0 && namesGrants) {
      pool.grants().stream().map(Grant::name).distinct().forEach(status::addHardware);
    }
    return status.build();
  }

  private static PortStatus.Builder toStatus(PortState port) {
    PortStatus.Builder status =
        PortStatus.newBuilder()
            .setAddress(port.address())
            .setInterface(port.interfaceName())
            .addAllIds(port.ids())
            .setLinkLosses(port.linkLosses())
            .setSetup(port.setup())
            .setUnhealthy(port.unhealthy());
    port.linksUp().ifPresent(status::setLinksUp);
    return status;
  }
}
