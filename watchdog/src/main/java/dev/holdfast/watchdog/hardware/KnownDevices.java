package dev.holdfast.watchdog.hardware;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The devices that each resource has had since its count was last the expected one. They are stored
 * in devices.json, so a device can be named even if it went while Holdfast was away.
 */
final class KnownDevices {
  /**
   * @param shared whether every device of the pool gives it
   * @param holders set once it is missing. For a shared one, the UIDs of the pods that had the pool
   *     then; later pods were not given it
   */
  record Known(String interfaceName, boolean shared, Optional<List<String>> holders) {
    Known(String interfaceName, boolean shared) {
      this(interfaceName, shared, Optional.empty());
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
   * @param isShort whether there are fewer than expected; if not, what is absent is forgotten
   * @param holders the UIDs of the pods that have the resource now
   */
  Map<String, Known> update(
      String resource,
      String config,
      Map<String, Known> present,
      boolean isShort,
      List<String> holders) {
    Resource old = of(resource);
    Map<String, Known> missing = new TreeMap<>();
    old.devices()
        .forEach((name, known) -> {
          if (!isShort || present.containsKey(name)) {
            return;
          }
          if (known.holders().isPresent()) {
            missing.put(name, known);
          } else if (old.config().equals(config)) {
            // What leaves with an edit of the config has not failed.
            List<String> had = known.shared() ? holders : List.of();
            missing.put(name, new Known(known.interfaceName(), known.shared(), Optional.of(had)));
          }
        });
    Map<String, Known> all = new TreeMap<>(present);
    all.putAll(missing);
    put(resource, new Resource(config, all, old.restartedFor()));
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
                    .with("shared", known.shared())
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
                    Boolean.TRUE.equals(each.get("shared").raw()),
                    Optional.of(each.get("holders"))
                        .filter(JsonValue::isPresent)
                        .map(JsonValue::textItems))));
    return new Resource(
        json.get("config").text(), devices, new TreeSet<>(json.get("restartedFor").textItems()));
  }
}
