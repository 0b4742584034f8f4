package dev.holdfast.plugin.generic;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.pool.Device;
import dev.holdfast.plugin.pool.Devices;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** A pool's sets under their IDs. It is kept between scans, as hashing them is the costly part. */
record Catalogue(
    List<DeviceSet> sets, Map<String, DeviceSet> byId, Devices devices, List<String> explanation) {
  static Catalogue of(List<DeviceSet> sets) {
    Map<String, DeviceSet> byId = new LinkedHashMap<>();
    List<String> explanation = new ArrayList<>();
    for (DeviceSet set : sets) {
      List<String> ids = set.ids();
      // Of two equal IDs the later group's counts, as in the replaced plugin.
      ids.forEach(id -> byId.put(id, set));
      explanation.add(
          "took "
              + Text.some(set.hostPaths(), 8)
              + " as "
              + ids.getFirst()
              + (ids.size() == 1 ? "" : " and " + (ids.size() - 1) + " more"));
    }
    List<Device> devices =
        byId.entrySet().stream()
            .map(entry ->
                new Device(entry.getKey(), entry.getValue().healthy(), OptionalInt.empty()))
            .toList();
    return new Catalogue(sets, byId, new Devices.Listed(devices), explanation);
  }
}
