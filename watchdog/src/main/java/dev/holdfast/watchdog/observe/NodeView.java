package dev.holdfast.watchdog.observe;

import dev.holdfast.common.text.JsonValue;
import io.kubernetes.client.custom.Quantity;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The parts of the Node object that matter here.
 *
 * @param current false while the API server cannot be reached; the rest is then as last seen
 * @param condition the status, reason and message of Holdfast's own condition, if it has one
 */
public record NodeView(
    boolean current,
    boolean ready,
    boolean paused,
    Map<String, String> labels,
    Map<String, Integer> allocatable,
    Map<String, Integer> capacity,
    List<String> condition) {
  public static final String PAUSE_ANNOTATION = "holdfast.dev/pause";
  public static final String CONDITION = "DevicePluginProblem";

  /** Reads by path and ignores the rest, so that a field from a newer Kubernetes does no harm. */
  public static NodeView of(JsonValue node) {
    JsonValue ours = condition(node, CONDITION);
    return new NodeView(
        true,
        condition(node, "Ready").get("status").text().equals("True"),
        node.get("metadata", "annotations", PAUSE_ANNOTATION).isPresent()
            && !node.get("metadata", "annotations", PAUSE_ANNOTATION)
                .text()
                .equalsIgnoreCase("false"),
        node.get("metadata", "labels").textFields(),
        counts(node.get("status", "allocatable")),
        counts(node.get("status", "capacity")),
        ours.isPresent()
            ? List.of(
                ours.get("status").text(), ours.get("reason").text(), ours.get("message").text())
            : List.of());
  }

  public NodeView outdated() {
    return new NodeView(false, ready, paused, labels, allocatable, capacity, condition);
  }

  private static JsonValue condition(JsonValue node, String type) {
    return node.get("status", "conditions").items().stream()
        .filter(condition -> condition.get("type").text().equals(type))
        .findFirst()
        .orElse(JsonValue.ABSENT);
  }

  /** The API server writes 1000 as "1k". */
  private static Map<String, Integer> counts(JsonValue resources) {
    Map<String, Integer> counts = new TreeMap<>();
    resources
        .textFields()
        .forEach((name, quantity) -> {
          if (name.contains("/")) {
            counts.put(
                name,
                Quantity.fromString(quantity)
                    .getNumber()
                    .min(BigDecimal.valueOf(Integer.MAX_VALUE))
                    .intValue());
          }
        });
    return counts;
  }
}
