package dev.holdfast.plugin.core.model;

import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What one device adds to a container's answer. The plugin and holdfast-boot both build an answer
 * with {@link #join}, so the two give a container the same.
 *
 * @param rules by name, how a variable or an annotation is joined, unless it is a plain list
 * @param numberedNodes nodes that get the next free number if their container path is taken. The
 *     kubelet drops any other node whose path is taken
 * @param rank the part with the lowest rank gets its numbered nodes first
 */
public record AnswerPart(
    ContainerAllocation answer, Map<String, Rule> rules, List<DeviceNode> numberedNodes, int rank) {
  private static final Pattern NUMBERED = Pattern.compile("(?s)(.*?)([0-9]{0,9})");

  /** How several devices' values become one. The names are stored in pools.json. */
  public enum Rule {
    /** With commas, in the order of the request. */
    LIST,
    /** Each value is a JSON object with one key, and the keys are sorted. */
    JSON_OBJECT,
    CPU_LIST;

    private String join(List<String> values) {
      return switch (this) {
        case LIST -> String.join(",", values);
        case JSON_OBJECT ->
            values.stream()
                .map(object -> object.substring(1, object.length() - 1))
                .sorted()
                .collect(Collectors.joining(",", "{", "}"));
        case CPU_LIST -> CpuList.parseOrNone(String.join(",", values)).toString();
      };
    }
  }

  public AnswerPart(ContainerAllocation answer, Map<String, Rule> rules) {
    this(answer, rules, List.of(), 0);
  }

  /** Equal parts count once. */
  public static ContainerAllocation join(List<AnswerPart> all) {
    if (all.size() == 1 && all.getFirst().numberedNodes().isEmpty()) {
      return all.getFirst().answer();
    }
    List<AnswerPart> parts = all.stream().distinct().toList();
    List<DeviceNode> nodes = new ArrayList<>(concat(parts, ContainerAllocation::devices));
    nodes.addAll(numbered(parts));
    return new ContainerAllocation(
        joinValues(parts, ContainerAllocation::envs),
        nodes,
        concat(parts, ContainerAllocation::mounts),
        joinValues(parts, ContainerAllocation::annotations),
        concat(parts, ContainerAllocation::cdiDevices),
        concat(parts, ContainerAllocation::files));
  }

  private static <T> List<T> concat(
      List<AnswerPart> parts, Function<ContainerAllocation, List<T>> field) {
    return parts.stream().flatMap(part -> field.apply(part.answer()).stream()).toList();
  }

  private static Map<String, String> joinValues(
      List<AnswerPart> parts, Function<ContainerAllocation, Map<String, String>> field) {
    Map<String, Rule> rules = new HashMap<>();
    Map<String, List<String>> values = new HashMap<>();
    for (AnswerPart part : parts) {
      rules.putAll(part.rules());
      field
          .apply(part.answer())
          .forEach(
              (name, value) -> values.computeIfAbsent(name, _ -> new ArrayList<>()).add(value));
    }
    Map<String, String> joined = new HashMap<>();
    values.forEach(
        (name, each) -> joined.put(name, rules.getOrDefault(name, Rule.LIST).join(each)));
    return joined;
  }

  private static Collection<DeviceNode> numbered(List<AnswerPart> parts) {
    Map<String, DeviceNode> byPath = new LinkedHashMap<>();
    for (DeviceNode node :
        parts.stream()
            .sorted(Comparator.comparingInt(AnswerPart::rank))
            .flatMap(part -> part.numberedNodes().stream())
            .distinct()
            .toList()) {
      String path = node.containerPath();
      while (byPath.containsKey(path)) {
        path = next(path);
      }
      byPath.put(path, new DeviceNode(node.hostPath(), path, node.permissions()));
    }
    return byPath.values();
  }

  /** After /dev/video0 comes /dev/video1, and after /dev/radio comes /dev/radio1. */
  private static String next(String path) {
    Matcher parts = NUMBERED.matcher(path);
    return parts.matches() && !parts.group(2).isEmpty()
        ? parts.group(1) + (Long.parseLong(parts.group(2)) + 1)
        : path + "1";
  }
}
