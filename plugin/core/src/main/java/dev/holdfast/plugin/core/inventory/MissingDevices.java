package dev.holdfast.plugin.core.inventory;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps a device that has vanished from the host in its pool's list, as Unhealthy, for as long as
 * the pool's config stays the same.
 */
final class MissingDevices {
  /**
   * A pool as of the last scan.
   *
   * @param listed the devices that were found, and the missing ones
   * @param largest the most devices that any scan has found
   */
  private record Previous(
      String fingerprint, Devices listed, Map<String, String> hardwareById, int largest) {}

  private final Map<ResourceName, Previous> previous = new HashMap<>();

  void forgetAllBut(Set<ResourceName> pools) {
    previous.keySet().retainAll(pools);
  }

  /**
   * Records what a scan found, and returns the pool with its missing devices. A device whose
   * hardware is {@code claimed} by some pool has moved, and is not missing.
   */
  Pool update(Pool found, Set<String> claimed) {
    Previous before =
        underSameConfig(found)
            .orElseGet(
                () -> new Previous(found.origin().fingerprint(), found.devices(), Map.of(), 0));
    Map<String, String> hardwareById = new HashMap<>(before.hardwareById());
    for (Grant grant : found.options().stableIds() ? found.grants() : List.<Grant>of()) {
      grant.ids().forEach(id -> hardwareById.putIfAbsent(id, grant.name()));
    }
    int largest = Math.max(found.devices().size(), before.largest());
    // Where a device may return under a new ID, each new ID replaces a missing one.
    int maxMissing =
        found.options().stableIds() ? Integer.MAX_VALUE : largest - found.devices().size();
    Predicate<String> hasMoved = id -> claimed.contains(hardwareById.getOrDefault(id, ""));
    Pool pool = withMissing(found, before.listed(), hasMoved, maxMissing);
    previous.put(
        found.name(), new Previous(before.fingerprint(), pool.devices(), hardwareById, largest));
    return pool;
  }

  private Optional<Previous> underSameConfig(Pool pool) {
    return Optional.ofNullable(previous.get(pool.name()))
        .filter(old -> old.fingerprint().equals(pool.origin().fingerprint()));
  }

  private static Pool withMissing(
      Pool found, Devices before, Predicate<String> hasMoved, int maxMissing) {
    if (before.equals(found.devices())) {
      return found;
    }
    if (before instanceof Devices.Numbered numbered) {
      return found.devices().size() == 0
          ? found.withDevices(new Devices.Numbered(numbered.count(), 0), found.shortfall())
          : found;
    }
    List<Device> present = found.devices().list();
    Set<String> presentIds = present.stream().map(Device::id).collect(Collectors.toSet());
    List<Device> missing =
        before.list().stream()
            .filter(device -> !presentIds.contains(device.id()) && !hasMoved.test(device.id()))
            .map(Device::unhealthy)
            .limit(maxMissing)
            .toList();
    if (missing.isEmpty()) {
      return found;
    }
    return found.withDevices(
        new Devices.Listed(Stream.concat(present.stream(), missing.stream()).toList()),
        found.shortfall());
  }
}
