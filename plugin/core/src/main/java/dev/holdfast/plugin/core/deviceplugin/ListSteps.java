package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The growing parts of one list: what the kubelet has already, then held IDs, then free ones. */
final class ListSteps {
  private final DeviceList whole;
  private final List<Device> ordered;
  private final int urgentEnd;
  private final int heldEnd;
  private int end;

  ListSteps(String resource, DeviceList whole, HeldIds held, List<String> known) {
    this.whole = whole;
    ordered = new ArrayList<>(whole.devices().list());
    Map<String, Integer> ranks = new HashMap<>();
    end = rank(ranks, known);
    urgentEnd = rank(ranks, held.withInitContainers(resource));
    heldEnd = rank(ranks, held.all(resource));
    ordered.sort(
        Comparator.comparingInt(device -> ranks.getOrDefault(device.id(), Integer.MAX_VALUE)));
  }

  /**
   * Adds the held IDs and {@code free} others, up to {@code most}, and returns how many those are.
   */
  int first(long free, long most) {
    return next(Math.max(urgentEnd - end, Math.min(heldEnd - end + free, most)));
  }

  /** Returns how many IDs it has added. */
  int next(long most) {
    int added = (int) Math.min(most, ordered.size() - end);
    end += added;
    return added;
  }

  boolean isComplete() {
    return end == ordered.size();
  }

  DeviceList list() {
    return isComplete() ? whole : new DeviceList(new Devices.Listed(ordered.subList(0, end)));
  }

  /** Puts these IDs after those that have a rank, and returns how many devices then have one. */
  private int rank(Map<String, Integer> ranks, List<String> ids) {
    ids.forEach(id -> ranks.putIfAbsent(id, ranks.size()));
    return (int) ordered.stream().filter(device -> ranks.containsKey(device.id())).count();
  }
}
