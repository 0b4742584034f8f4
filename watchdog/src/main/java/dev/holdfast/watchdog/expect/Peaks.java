package dev.holdfast.watchdog.expect;

import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.text.Json;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The most devices and adapters that each resource has had under its present config. It outlives
 * reboots.
 */
public final class Peaks {
  record Peak(String config, int devices, int adapters) {}

  private final StateFile file;
  private final Map<String, Peak> peaks = new TreeMap<>();

  public Peaks(Path stateDir) {
    file = new StateFile(stateDir, "counts.json");
    file.read()
        .fields()
        .forEach((name, peak) ->
            peaks.put(
                name,
                new Peak(
                    peak.get("config").text(),
                    (int) peak.get("devices").number(),
                    (int) peak.get("adapters").number())));
  }

  synchronized Peak raise(String resource, String config, int devices, int adapters) {
    Peak old = peaks.get(resource);
    Peak peak =
        old != null && old.config().equals(config)
            ? new Peak(config, Math.max(devices, old.devices()), Math.max(adapters, old.adapters()))
            : new Peak(config, devices, adapters);
    if (!peak.equals(old)) {
      peaks.put(resource, peak);
      save();
    }
    return peak;
  }

  /** Forgets the resources that match, and gives their names. The next look starts each afresh. */
  public synchronized List<String> forget(Predicate<String> which) {
    List<String> names = peaks.keySet().stream().filter(which).toList();
    if (!names.isEmpty()) {
      names.forEach(peaks::remove);
      save();
    }
    return names;
  }

  private void save() {
    Map<String, Object> json = new TreeMap<>();
    peaks.forEach((name, peak) ->
        json.put(
            name,
            Json.object(
                "config", peak.config(), "devices", peak.devices(), "adapters", peak.adapters())));
    file.write(json);
  }
}
