package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Grant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A pool's devices with their IDs. Hashing the IDs is costly, so the host caches this.
 *
 * @param setByDevice the set of each device, in the same order; a map would take ten times the
 *     memory
 */
record DeviceIndex(
    List<DeviceSet> setByDevice, Devices devices, List<Grant> grants, List<String> explanation) {
  static DeviceIndex of(List<DeviceSet> sets) {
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
              + (ids.size() == 1 ? "" : " and " + (ids.size() - 1) + " more")
              + (set.usbNodes().isEmpty()
                  ? ""
                  : ", with "
                      + Text.some(
                          set.usbNodes().stream().map(DeviceSet.Member::hostPath).toList(), 8)));
    }
    List<Device> devices =
        byId.entrySet().stream()
            .map(entry ->
                new Device(entry.getKey(), entry.getValue().healthy(), Device.Attributes.NONE))
            .toList();
    Map<DeviceSet, List<String>> idsBySet = new LinkedHashMap<>();
    byId.forEach((id, set) -> idsBySet.computeIfAbsent(set, _ -> new ArrayList<>(1)).add(id));
    List<Grant> grants = new ArrayList<>();
    idsBySet.forEach((set, ids) -> grants.addAll(set.grants(ids)));
    return new DeviceIndex(
        List.copyOf(byId.values()), new Devices.Listed(devices), List.copyOf(grants), explanation);
  }

  DeviceSet setOf(String id) {
    return setByDevice.get(devices.list().indexOf(devices.find(id).orElseThrow()));
  }
}
