package dev.holdfast.plugin.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Value;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Finds config inside Kubernetes objects, so that a whole manifest can be checked as it is. */
public final class Manifests {
  private Manifests() {}

  public static boolean isObject(Value document) {
    return !text(document, "kind").isEmpty()
        && Stream.of("apiVersion", "metadata").anyMatch(key -> at(document, key).isPresent());
  }

  /** The document itself, or the items of a list such as "kubectl get" prints. */
  public static List<Value> objects(Value document) {
    return text(document, "kind").endsWith("List") ? items(document, "items") : List.of(document);
  }

  public static List<Value.Mapping> configMaps(Value document) {
    return objects(document).stream()
        .filter(object -> text(object, "kind").equals("ConfigMap"))
        .map(Value.Mapping.class::cast)
        .toList();
  }

  /** Each is named {@code outer[key]}, and its lines count from its own start. */
  public static List<ConfigText> files(String outer, Value.Mapping configMap, Problems problems) {
    Map<String, ConfigText> files = new TreeMap<>();
    // kubectl puts a file that is not UTF-8 under binaryData.
    for (String section : List.of("data", "binaryData")) {
      configMap
          .get(section)
          .filter(data -> !data.isNull())
          .map(data -> new Field(section, data, problems).entries())
          .orElse(Map.of())
          .forEach((key, field) -> {
            if (!ConfigSource.isLeftover(key)) {
              content(field, section.equals("binaryData"))
                  .ifPresent(
                      bytes -> files.put(key, ConfigText.decode(outer + "[" + key + "]", bytes)));
            }
          });
    }
    if (files.isEmpty()) {
      problems.warning(configMap.at(), "this ConfigMap has no files under data");
    }
    return List.copyOf(files.values());
  }

  /** Those of a workload or a pod; or the object itself, if it is a container's excerpt. */
  static List<Value> containers(Value object) {
    return at(object, "args").isPresent()
        ? List.of(object)
        : Stream.concat(
                items(object, "spec", "template", "spec", "containers").stream(),
                items(object, "spec", "containers").stream())
            .toList();
  }

  static Optional<Value> at(Value value, String... path) {
    Optional<Value> found = Optional.of(value);
    for (String key : path) {
      found =
          found.flatMap(
              step -> step instanceof Value.Mapping mapping ? mapping.get(key) : Optional.empty());
    }
    return found;
  }

  static List<Value> items(Value value, String... path) {
    return at(value, path).orElse(null) instanceof Value.Sequence list ? list.items() : List.of();
  }

  static String text(Value value, String key) {
    return at(value, key).orElse(null) instanceof Value.Scalar scalar ? scalar.text() : "";
  }

  private static Optional<byte[]> content(Field field, boolean base64) {
    try {
      return field
          .text()
          .map(text ->
              base64
                  ? Base64.getDecoder().decode(text.replaceAll("\\s", ""))
                  : text.getBytes(UTF_8));
    } catch (IllegalArgumentException e) {
      field.error("is not valid Base64; encode it again, or move it under data as text");
      return Optional.empty();
    }
  }
}
