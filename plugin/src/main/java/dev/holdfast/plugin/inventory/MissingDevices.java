package dev.holdfast.plugin.inventory;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Fingerprint;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.PublishedPool;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Compares each pool with its past under the same config: what has vanished stays, as Unhealthy.
 */
final class MissingDevices {
  private record Past(
      String fingerprint,
      Pool found,
      Devices offered,
      Map<String, String> hardwareById,
      int peak) {}

  private Map<ResourceName, Past> past = new HashMap<>();

  /** The kept discovery of a pool that is not to be rescanned. */
  Optional<Pool> frozen(PoolDefinition definition) {
    return definition.rescans()
        ? Optional.empty()
        : sameConfig(definition).map(Past::found).filter(pool -> pool.devices().size() > 0);
  }

  /**
   * {@code pools} are in the order of their definitions; {@code moved} is hardware that some pool
   * wants.
   */
  List<PublishedPool> carryOver(
      List<PoolDefinition> definitions,
      List<Pool> pools,
      Set<String> moved,
      Set<ResourceName> withholding) {
    Map<ResourceName, Past> next = new HashMap<>();
    List<PublishedPool> offers = new ArrayList<>();
    for (int i = 0; i < pools.size(); i++) {
      PoolDefinition definition = definitions.get(i);
      Pool found = pools.get(i);
      Optional<Past> before = sameConfig(definition);
      Map<String, String> hardwareById =
          new HashMap<>(before.map(Past::hardwareById).orElse(Map.of()));
      found
          .claims()
          .forEach(claim ->
              claim.deviceId().ifPresent(id -> hardwareById.putIfAbsent(id, claim.hardware())));
      int peak = Math.max(found.devices().size(), before.map(Past::peak).orElse(0));
      int room = definition.hasStableIds() ? Integer.MAX_VALUE : peak - found.devices().size();
      Pool pool =
          before
              .map(old ->
                  withVanished(
                      found,
                      old.offered(),
                      id -> !moved.contains(hardwareById.getOrDefault(id, "")),
                      room))
              .orElse(found);
      next.put(
          found.name(),
          new Past(definition.fingerprint(), found, pool.devices(), hardwareById, peak));
      offers.add(
          new PublishedPool(
              pool,
              Fingerprint.of(definition.fingerprint()),

              // Withheld devices wait for the checkpoint, which a list renews.
              pool.devices().size() == 0
                  && !definition.registersWhenEmpty()
                  && !withholding.contains(found.name())));
    }
    past = next;
    return offers;
  }

  private Optional<Past> sameConfig(PoolDefinition definition) {
    return Optional.ofNullable(past.get(definition.name()))
        .filter(old -> old.fingerprint().equals(definition.fingerprint()));
  }

  private static Pool withVanished(
      Pool found, Devices before, Predicate<String> stillOurs, int room) {
    if (before.equals(found.devices())) {
      return found;
    }
    if (before instanceof Devices.Numbered slots) {
      return found.devices().size() == 0
          ? found.withDevices(new Devices.Numbered(slots.count(), 0), found.shortfall())
          : found;
    }
    Set<String> present =
        found.devices().list().stream().map(Device::id).collect(Collectors.toSet());
    List<Device> vanished =
        before.list().stream()
            .filter(device -> !present.contains(device.id()) && stillOurs.test(device.id()))
            .map(Device::unhealthy)
            .limit(room)
            .toList();
    if (vanished.isEmpty()) {
      return found;
    }
    String gone = "no longer found: " + Text.some(vanished.stream().map(Device::id).toList(), 4);
    return found.withDevices(
        new Devices.Listed(
            Stream.concat(found.devices().list().stream(), vanished.stream()).toList()),
        found.shortfall().isEmpty() ? gone : gone + "; " + found.shortfall());
  }
}
