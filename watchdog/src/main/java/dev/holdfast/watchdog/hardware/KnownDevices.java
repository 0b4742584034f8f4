package dev.holdfast.watchdog.hardware;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The devices that each resource has had. They are stored in devices.json, so a device can be named
 * even if it went while Holdfast was away.
 */
final class KnownDevices {
  /** What has become of a device. The names are stored, in lower case. */
  enum Fate {
    PRESENT,
    MISSING,
    /** It is missing, but the count has since been the expected one. */
    ACCEPTED
  }

  /**
   * @param ids the devices that give it, unless its name is an ID itself
   * @param shared whether every device of the pool gives it
   * @param holders for a shared one that has gone, the UIDs of the pods that had the pool then.
   *     Later pods were not given it
   */
  record Known(
      String interfaceName, List<String> ids, boolean shared, Fate fate, List<String> holders) {
    static final Known PLAIN = new Known("", List.of(), false);

    Known(String interfaceName, List<String> ids, boolean shared) {
      this(interfaceName, ids, shared, Fate.PRESENT, List.of());
    }

    List<String> idsOr(String name) {
      return ids.isEmpty() ? List.of(name) : ids;
    }

    Known with(Fate next, List<String> holdersNow) {
      return new Known(
          interfaceName, ids, shared, next, shared && fate == Fate.PRESENT ? holdersNow : holders);
    }
  }

  /** {@code restartedFor} are the devices for which another vendor's plugin was restarted. */
  private record Resource(String config, Map<String, Known> devices, Set<String> restartedFor) {
    static final Resource NONE = new Resource("", Map.of(), Set.of());
  }

  private final Storage file;
  private final Map<String, Resource> resources = new TreeMap<>();
  private boolean unsaved;

  KnownDevices(Storage file) {
    this.file = file;
  }

  /**
   * Records the devices that are present, and returns those that are missing, by name.
   *
   * @param lacking how many fewer there are than expected
   * @param holders the UIDs of the pods that have the resource now
   */
  Map<String, Known> update(
      String resource,
      String config,
      Map<String, Known> present,
      int lacking,
      List<String> holders) {
    Resource old = of(resource);
    boolean sameConfig = old.config().equals(config);
    // A new device may be an old one under another name.
    boolean keepsAccepted = sameConfig && old.devices().keySet().containsAll(present.keySet());
    Map<String, Known> missing = new TreeMap<>();
    Map<String, Known> accepted = new TreeMap<>();
    old.devices()
        .forEach((name, known) -> {
          // What leaves with an edit of the config has not failed.
          if (present.containsKey(name) || (known.fate() == Fate.PRESENT && !sameConfig)) {
            return;
          }
          if (lacking > 0 && known.fate() != Fate.ACCEPTED) {
            missing.put(name, known.with(Fate.MISSING, holders));
          } else if (keepsAccepted) {
            accepted.put(name, known.with(Fate.ACCEPTED, holders));
          }
        });
    Map<String, Known> all = new TreeMap<>(present);
    all.putAll(missing);
    all.putAll(accepted);
    put(resource, new Resource(config, all, old.restartedFor()));
    // The operator has taken back the label that accepted them.
    if (lacking > missing.size()) {
      missing.putAll(accepted);
    }
    return missing;
  }

  /** The devices that were missing in the last pass, by name. */
  Map<String, Known> missing(String resource) {
    Map<String, Known> missing = new TreeMap<>(of(resource).devices());
    missing.values().removeIf(known -> known.fate() != Fate.MISSING);
    return missing;
  }

  void remove(String resource, String name) {
    Resource old = of(resource);
    Map<String, Known> rest = new TreeMap<>(old.devices());
    rest.remove(name);
    put(resource, new Resource(old.config(), rest, old.restartedFor()));
  }

  /** A restart stays on record, because a label that makes a resource expected can come and go. */
  void retain(Set<String> names) {
    unsaved |=
        resources.keySet().removeIf(name -> !names.contains(name) && restartedFor(name).isEmpty());
  }

  Set<String> restartedFor(String resource) {
    return of(resource).restartedFor();
  }

  /** Whether the device is on record, and was absent in the last pass. */
  boolean isAbsent(String resource, String name) {
    return of(resource).devices().getOrDefault(name, Known.PLAIN).fate() != Fate.PRESENT;
  }

  void setRestartedFor(String resource, Set<String> devices) {
    Resource old = of(resource);
    put(resource, new Resource(old.config(), old.devices(), new TreeSet<>(devices)));
  }

  void load() {
    resources.clear();
    file.read().fields().forEach((name, json) -> resources.put(name, resourceOf(json)));
    unsaved = false;
  }

  void save() {
    if (unsaved) {
      unsaved = false;
      Json.Builder json = Json.object();
      resources.forEach((name, resource) -> json.with(name, toJson(resource)));
      file.write(json);
    }
  }

  private Resource of(String resource) {
    return resources.getOrDefault(resource, Resource.NONE);
  }

  private void put(String name, Resource next) {
    unsaved |= !next.equals(of(name));
    resources.put(name, next);
  }

  private static Json.Builder toJson(Resource resource) {
    Json.Builder devices = Json.object();
    resource
        .devices()
        .forEach((name, known) ->
            devices.with(
                name,
                Json.object()
                    .with("interface", known.interfaceName())
                    .with("ids", known.ids())
                    .with("shared", known.shared())
                    .with("fate", known.fate().name().toLowerCase(Locale.ROOT))
                    .with("holders", known.holders())));
    return Json.object()
        .with("config", resource.config())
        .with("devices", devices)
        .with("restartedFor", resource.restartedFor());
  }

  private static Resource resourceOf(JsonValue json) {
    Map<String, Known> devices = new TreeMap<>();
    json.get("devices")
        .fields()
        .forEach((name, each) ->
            devices.put(
                name,
                new Known(
                    each.get("interface").text(),
                    each.get("ids").textItems(),
                    Boolean.TRUE.equals(each.get("shared").raw()),
                    Stream.of(Fate.values())
                        .filter(fate -> fate.name().equalsIgnoreCase(each.get("fate").text()))
                        .findFirst()
                        .orElse(Fate.PRESENT),
                    each.get("holders").textItems())));
    return new Resource(
        json.get("config").text(), devices, new TreeSet<>(json.get("restartedFor").textItems()));
  }
}
