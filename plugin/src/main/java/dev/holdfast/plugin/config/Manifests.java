package dev.holdfast.plugin.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds config inside Kubernetes objects, so that a whole ConfigMap can be checked as it is. */
public final class Manifests {
  private Manifests() {}

  public static List<Value.Mapping> configMaps(Value document) {
    return document instanceof Value.Mapping object
            && object.get("kind").orElse(null) instanceof Value.Scalar kind
            && kind.text().equals("ConfigMap")
        ? List.of(object)
        : List.of();
  }

  /** Each is named {@code outer[key]}, and its lines count from its own start. */
  public static List<ConfigText> files(String outer, Value.Mapping configMap, Problems problems) {
    Map<String, ConfigText> files = new TreeMap<>();
    configMap
        .get("data")
        .filter(data -> !data.isNull())
        .ifPresent(data ->
            new Field("data", data, problems)
                .entries()
                .forEach((key, field) ->
                    field
                        .text()
                        .ifPresent(text ->
                            files.put(
                                key,
                                ConfigText.decode(
                                    outer + "[" + key + "]", text.getBytes(UTF_8))))));
    if (files.isEmpty()) {
      problems.warning(configMap.at(), "this ConfigMap has no files under data");
    }
    return List.copyOf(files.values());
  }
}
