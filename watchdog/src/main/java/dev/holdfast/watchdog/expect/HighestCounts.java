package dev.holdfast.watchdog.expect;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.proto.control.ResourceStatus;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;

/**
 * Stores the most devices and adapters that each resource has had, across reboots and config edits.
 * The loop and the {@code forget} command use it from different threads.
 */
public final class HighestCounts {
  /**
   * @param config the fingerprint of the config under which the resource last had a device
   * @param gone how many of {@code devices} were not found in the last observation
   * @param adaptersGone the same for {@code adapters}
   * @param accepted selected devices that do not work, and that the operator has said to forget
   */
  record Peak(String config, int devices, int adapters, int gone, int adaptersGone, int accepted) {
    static Peak fromJson(JsonValue json) {
      return new Peak(
          json.get("config").text(),
          (int) json.get("devices").number(),
          (int) json.get("adapters").number(),
          (int) json.get("gone").number(),
          (int) json.get("adaptersGone").number(),
          (int) json.get("accepted").number());
    }

    Json.Builder toJson() {
      return Json.object()
          .with("config", config)
          .with("devices", devices)
          .with("adapters", adapters)
          .with("gone", gone)
          .with("adaptersGone", adaptersGone)
          .with("accepted", accepted);
    }
  }

  private static final Peak NONE = new Peak("", 0, 0, 0, 0, 0);
  // Accepts every device that does not work. The next observation caps the number.
  private static final Peak FORGOTTEN = new Peak("", 0, 0, 0, 0, Integer.MAX_VALUE);

  private final Storage file;
  private final Map<String, Peak> peaks = new TreeMap<>();

  public HighestCounts(Storage file) {
    this.file = file;
    reload();
  }

  /** Reads the file again, because another pod may have written it. */
  synchronized void reload() {
    file.read().fields().forEach((name, json) -> peaks.put(name, Peak.fromJson(json)));
  }

  synchronized Map<String, Peak> all() {
    return new TreeMap<>(peaks);
  }

  /** What {@link #record} would return, for a pod that must not write. */
  synchronized Peak preview(ResourceStatus resource, IntUnaryOperator stillGone) {
    return next(peaks.getOrDefault(resource.getName(), NONE), resource, stillGone);
  }

  /**
   * @param stillGone given how many devices or adapters were gone, tells how many have not
   *     returned. The counts cannot tell that when the config has changed too
   */
  synchronized Peak record(ResourceStatus resource, IntUnaryOperator stillGone) {
    Peak peak = preview(resource, stillGone);
    if (!peak.equals(peaks.put(resource.getName(), peak))) {
      save();
    }
    return peak;
  }

  synchronized void removeIf(Predicate<String> which) {
    if (peaks.keySet().removeIf(which)) {
      save();
    }
  }

  /** Expects one device less, because it has moved to another pool. */
  synchronized void lower(String resource) {
    Peak old = peaks.getOrDefault(resource, NONE);
    if (old.devices() > 0) {
      peaks.put(
          resource,
          new Peak(
              old.config(),
              old.devices() - 1,
              old.adapters(),
              Math.max(0, old.gone() - 1),
              old.adaptersGone(),
              old.accepted()));
      save();
    }
  }

  /** Expects nothing more of a resource, and remembers only that it was this plugin's. */
  synchronized void withdraw(String resource) {
    if (!NONE.equals(peaks.put(resource, NONE))) {
      save();
    }
  }

  /** Resets the resources that match to their next observed counts, and returns their names. */
  public synchronized List<String> forget(Predicate<String> which) {
    List<String> names = peaks.keySet().stream().filter(which).toList();
    if (!names.isEmpty()) {
      names.forEach(name -> peaks.put(name, FORGOTTEN));
      save();
    }
    return names;
  }

  private static Peak next(Peak old, ResourceStatus resource, IntUnaryOperator stillGone) {
    String config = resource.getConfigFingerprint();
    if (resource.getEmptied()) {
      return resource.getMoved() == 0
          ? new Peak(config, 0, 0, 0, 0, 0)
          : afterMove(old, config, resource.getMoved(), stillGone);
    }
    int usable = resource.getHealthy() - resource.getAwaited() + resource.getPending();
    int selected = Math.max(resource.getSelected(), usable);
    int accepted = Math.min(old.accepted(), selected - usable);
    int found = selected - accepted;
    int adapters = resource.getAdapters();
    if (selected == 0) {
      // The hardware has vanished, which does not lower the count even if the config changed too.
      return new Peak(
          old.config(), old.devices(), old.adapters(), old.gone(), old.adaptersGone(), 0);
    }
    // A config edit resets the expected count to what is found now. Devices that were already
    // missing before the edit are added to that, so that the edit does not hide their loss.
    boolean edited = !old.config().equals(config);
    int devices =
        edited
            ? afterEdit(found, stillGone.applyAsInt(old.gone()), old.devices())
            : Math.max(found, old.devices());
    int mostAdapters =
        edited && adapters > 0
            ? afterEdit(adapters, stillGone.applyAsInt(old.adaptersGone()), old.adapters())
            : Math.max(adapters, old.adapters());
    // With no adapter at all the devices are missing, and that is the fault.
    return new Peak(
        config,
        devices,
        mostAdapters,
        devices - found,
        adapters == 0 ? old.adaptersGone() : mostAdapters - adapters,
        accepted);
  }

  /** Only hardware that is there can move, so the pool still expects the rest. */
  private static Peak afterMove(Peak old, String config, int moved, IntUnaryOperator stillGone) {
    if (old.adapters() > 0) {
      int adapters = Math.max(stillGone.applyAsInt(old.adaptersGone()), old.adapters() - moved);
      return new Peak(config, adapters > 0 ? old.devices() : 0, adapters, 0, adapters, 0);
    }
    int devices = Math.max(stillGone.applyAsInt(old.gone()), old.devices() - moved);
    return new Peak(config, devices, 0, devices, 0, 0);
  }

  private static int afterEdit(int found, int gone, int before) {
    return found == before ? found : found + gone;
  }

  private void save() {
    Map<String, Object> json = new TreeMap<>();
    peaks.forEach((name, peak) -> json.put(name, peak.toJson()));
    file.write(json);
  }
}
