package dev.holdfast.plugin.core.control;

import static java.util.Objects.requireNonNull;

import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.proto.control.HardwareStatus;
import dev.holdfast.proto.control.PortStatus;
import dev.holdfast.proto.control.ResourceStatus;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Adds the hardware behind each pool to its status, so that the watchdog can name what fails. */
final class HardwareReport {
  /** The status is sent every few seconds, so a node with more than this names only its ports. */
  static final int MAX_NAMES = 1024;

  /** A pool with more devices than this names its hardware without their IDs. */
  static final int MAX_IDS = 256;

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
      addGrants(pool, status);
    }
    return status.build();
  }

  private static void addGrants(Pool pool, ResourceStatus.Builder status) {
    boolean withIds = pool.devices().size() <= MAX_IDS;
    Set<String> unhealthy = new HashSet<>();
    if (withIds) {
      pool.devices().list().stream()
          .filter(device -> !device.healthy())
          .forEach(device -> unhealthy.add(device.id()));
    }
    for (Grant grant : pool.grants()) {
      // A CPU that is offline is still a grant.
      if (grant.isPoolWide() || !unhealthy.containsAll(grant.ids())) {
        status.addHardware(
            HardwareStatus.newBuilder()
                .setName(grant.name())
                .addAllIds(withIds ? grant.ids() : List.of()));
      }
    }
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
