package dev.holdfast.watchdog.expect;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.proto.control.ResourceStatus;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The most devices and adapters that each resource has had. It outlives reboots and config edits.
 */
public final class HighestCounts {
  /**
   * @param config the fingerprint of the config under which the resource last had a device
   * @param gone how many of {@code devices} were not found at the last look
   * @param adaptersGone the same for {@code adapters}
   * @param accepted selected devices that do not work, and that the operator has said to forget
   */
  record Peak(String config, int devices, int adapters, int gone, int adaptersGone, int accepted) {}

  private static final Peak NONE = new Peak("", 0, 0, 0, 0, 0);
  // Until the next look, which finds how many there are.
  private static final Peak FORGOTTEN = new Peak("", 0, 0, 0, 0, Integer.MAX_VALUE);

  private final Storage file;
  private final Map<String, Peak> peaks = new TreeMap<>();

  public HighestCounts(Storage file) {
    this.file = file;
    recall();
  }

  /** Takes what is stored in place of what is known: another pod may have served meanwhile. */
  synchronized void recall() {
    file.read()
        .fields()
        .forEach((name, peak) ->
            peaks.put(
                name,
                new Peak(
                    peak.get("config").text(),
                    (int) peak.get("devices").number(),
                    (int) peak.get("adapters").number(),
                    (int) peak.get("gone").number(),
                    (int) peak.get("adaptersGone").number(),
                    (int) peak.get("accepted").number())));
  }

  synchronized Map<String, Peak> all() {
    return new TreeMap<>(peaks);
  }

  /**
   * With {@code store} false the result is only worked out, for a pod that does not own the node.
   */
  synchronized Peak see(ResourceStatus resource, boolean store) {
    Peak old = peaks.getOrDefault(resource.getName(), NONE);
    Peak peak = next(old, resource);
    if (store && !peak.equals(peaks.put(resource.getName(), peak))) {
      save();
    }
    return peak;
  }

  /** Drops the resources that the config no longer defines, and gives their names. */
  synchronized List<String> retain(Predicate<String> defined) {
    List<String> dropped = peaks.keySet().stream().filter(defined.negate()).toList();
    if (!dropped.isEmpty()) {
      dropped.forEach(peaks::remove);
      save();
    }
    return dropped;
  }

  /** Forgets the resources that match, and gives their names. The next look starts each afresh. */
  public synchronized List<String> forget(Predicate<String> which) {
    List<String> names = peaks.keySet().stream().filter(which).toList();
    if (!names.isEmpty()) {
      names.forEach(name -> peaks.put(name, FORGOTTEN));
      save();
    }
    return names;
  }

  private static Peak next(Peak old, ResourceStatus resource) {
    int usable = resource.getHealthy() + resource.getPending();
    int selected = Math.max(resource.getSelected(), usable);
    int accepted = Math.min(old.accepted(), selected - usable);
    int found = selected - accepted;
    String config = resource.getConfigFingerprint();
    int adapters = resource.getAdapters();
    if (selected == 0) {
      // A typo selects nothing, and so does hardware that has vanished. Neither asks for fewer.
      return new Peak(
          old.config(), old.devices(), old.adapters(), old.gone(), old.adaptersGone(), 0);
    }
    // An edit sets the count anew, but what was missing before it is missing after it.
    boolean edited = !old.config().equals(config);
    int devices =
        edited ? afterEdit(found, old.gone(), old.devices()) : Math.max(found, old.devices());
    int mostAdapters =
        edited && adapters > 0
            ? afterEdit(adapters, old.adaptersGone(), old.adapters())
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

  private static int afterEdit(int found, int gone, int before) {
    return found == before ? found : found + gone;
  }

  private void save() {
    Map<String, Object> json = new TreeMap<>();
    peaks.forEach((name, peak) ->
        json.put(
            name,
            Json.object()
                .with("config", peak.config())
                .with("devices", peak.devices())
                .with("adapters", peak.adapters())
                .with("gone", peak.gone())
                .with("adaptersGone", peak.adaptersGone())
                .with("accepted", peak.accepted())));
    file.write(json);
  }
}
