package dev.holdfast.plugin.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.plugin.family.FlagReader.Container;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Value;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The parts of a Kubernetes manifest that can hold config, so that it can be checked as it is. */
record Manifest(List<Value> configMaps, List<Container> containers) {
  /** Both lists are empty for an ordinary config file. */
  static Manifest of(List<Value> documents) {
    // "kubectl get" prints several objects as a List.
    List<Value> objects =
        documents.stream()
            .flatMap(
                top -> text(top, "kind").endsWith("List") ? items(top, "items") : Stream.of(top))
            .toList();
    return new Manifest(
        objects.stream().filter(object -> text(object, "kind").equals("ConfigMap")).toList(),
        objects.stream().flatMap(Manifest::containers).toList());
  }

  static boolean isKubernetesObject(Value document) {
    return !text(document, "kind").isEmpty()
        && Stream.of("apiVersion", "metadata").anyMatch(key -> at(document, key).isPresent());
  }

  /**
   * Whether a container reads the file that has its node's name, as in {@code
   * /etc/pcidp/$(NODE_NAME)}.
   */
  boolean hasFilePerNode() {
    return containers.stream()
        .flatMap(container -> container.arguments().stream())
        .anyMatch(argument -> argument.text().contains("/$(NODE_NAME)"));
  }

  /** Returns the ConfigMaps' files, named {@code manifest[key]}. Each has its own line numbers. */
  List<ConfigText> files(String manifest, Problems problems) {
    List<ConfigText> all = new ArrayList<>();
    for (Value configMap : configMaps) {
      Map<String, ConfigText> files = new TreeMap<>();
      // kubectl puts a file that is not valid UTF-8 under binaryData.
      for (String section : List.of("data", "binaryData")) {
        at(configMap, section)
            .filter(data -> !data.isNull())
            .map(data -> new Field(section, data, problems).entries())
            .orElse(Map.of())
            .forEach((key, field) -> {
              if (!ConfigSource.isIgnored(key)) {
                mountedBytes(field, section.equals("binaryData"))
                    .map(bytes -> ConfigText.decode(manifest + "[" + key + "]", bytes))
                    .ifPresent(file -> files.put(key, file));
              }
            });
      }
      if (files.isEmpty()) {
        problems.warning(configMap.at(), "this ConfigMap has no files under data");
      }
      all.addAll(files.values());
    }
    return all;
  }

  /**
   * What the kubelet would mount. Even {@code data} can hold UTF-16, if it has no byte-order mark.
   */
  private static Optional<byte[]> mountedBytes(Field field, boolean base64) {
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

  /** The object may be a workload, a pod, a single container, or a bare list of arguments. */
  private static Stream<Container> containers(Value object) {
    if (object instanceof Value.Sequence) {
      return Stream.of(arguments(object));
    }
    if (at(object, "args").isPresent()) {
      // A chart's values can look like a container, but have keys that no container has. Reading
      // only their args would lose those settings.
      boolean hasOtherSettings =
          at(object, NodeSelector.KEY).isPresent()
              || at(object, "env").orElse(null) instanceof Value.Mapping;
      return hasOtherSettings ? Stream.empty() : Stream.of(container(object));
    }
    return Stream.concat(
            items(object, "spec", "template", "spec", "containers"),
            items(object, "spec", "containers"))
        .map(Manifest::container);
  }

  static Container arguments(Value list) {
    return new Container(scalars(items(list)), Map.of());
  }

  private static Container container(Value container) {
    Map<String, Value.Scalar> variables = new HashMap<>();
    for (Value variable : items(container, "env").toList()) {
      at(variable, "value")
          .flatMap(Value::asScalar)
          .filter(value -> !value.isNull() && !value.text().isEmpty())
          .ifPresent(value -> variables.putIfAbsent(text(variable, "name"), value));
    }
    return new Container(
        scalars(Stream.concat(items(container, "command"), items(container, "args"))), variables);
  }

  private static List<Value.Scalar> scalars(Stream<Value> values) {
    return values.flatMap(value -> value.asScalar().stream()).toList();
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

  private static Stream<Value> items(Value value, String... path) {
    return at(value, path).orElse(null) instanceof Value.Sequence list
        ? list.items().stream()
        : Stream.empty();
  }

  private static String text(Value value, String key) {
    return at(value, key).flatMap(Value::asScalar).map(Value.Scalar::text).orElse("");
  }
}
