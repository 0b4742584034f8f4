package dev.holdfast.watchdog.observe;

import dev.holdfast.common.text.JsonValue;
import io.kubernetes.client.custom.Quantity;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts of the Node object that the watchdog uses.
 *
 * @param kubeletMinor 34 for a kubelet of version 1.34; 0 if it is not known
 * @param readySince when its Ready condition last changed, by the kubelet's wall clock
 * @param condition Holdfast's own condition, if the Node has it
 */
public record NodeView(
    State state,
    Instant readySince,
    Map<String, String> labels,
    boolean paused,
    int kubeletMinor,
    Map<String, Integer> allocatable,
    Map<String, Integer> capacity,
    Optional<Condition> condition) {
  public static final String PAUSE_ANNOTATION = "holdfast.dev/pause";
  public static final String CONDITION = "DevicePluginProblem";
  private static final Pattern VERSION = Pattern.compile("v1\\.([0-9]{1,3})");

  /** A view is stale while the API server cannot be reached, and keeps its last content. */
  public enum State {
    READY,
    NOT_READY,
    STALE
  }

  /** The content of a Node condition. */
  public record Condition(String status, String reason, String message) {}

  /** Reads by path and ignores the rest, so that a field from a newer Kubernetes does no harm. */
  public static NodeView of(JsonValue node) {
    JsonValue pause = node.get("metadata", "annotations", PAUSE_ANNOTATION);
    boolean ready = condition(node, "Ready").map(Condition::status).equals(Optional.of("True"));
    return new NodeView(
        ready ? State.READY : State.NOT_READY,
        entry(node, "Ready")
            .map(json -> json.get("lastTransitionTime").text())
            .filter(time -> !time.isEmpty())
            .map(Instant::parse)
            .orElse(Instant.EPOCH),
        node.get("metadata", "labels").textFields(),
        pause.isPresent() && !pause.text().equalsIgnoreCase("false"),
        minor(node.get("status", "nodeInfo", "kubeletVersion").text()),
        counts(node.get("status", "allocatable")),
        counts(node.get("status", "capacity")),
        condition(node, CONDITION));
  }

  public boolean isCurrent() {
    return state != State.STALE;
  }

  public NodeView asStale() {
    return new NodeView(
        State.STALE, readySince, labels, paused, kubeletMinor, allocatable, capacity, condition);
  }

  private static int minor(String version) {
    Matcher minor = VERSION.matcher(version);
    return minor.lookingAt() ? Integer.parseInt(minor.group(1)) : 0;
  }

  private static Optional<JsonValue> entry(JsonValue node, String type) {
    return node.get("status", "conditions").items().stream()
        .filter(json -> json.get("type").text().equals(type))
        .findFirst();
  }

  private static Optional<Condition> condition(JsonValue node, String type) {
    return entry(node, type)
        .map(json ->
            new Condition(
                json.get("status").text(), json.get("reason").text(), json.get("message").text()));
  }

  /** The extended resources. The API server writes 1000 as "1k". */
  private static Map<String, Integer> counts(JsonValue resources) {
    Map<String, Integer> counts = new TreeMap<>();
    for (Map.Entry<String, String> entry : resources.textFields().entrySet()) {
      if (entry.getKey().contains("/")) {
        BigDecimal count = Quantity.fromString(entry.getValue()).getNumber();
        counts.put(entry.getKey(), count.min(BigDecimal.valueOf(Integer.MAX_VALUE)).intValue());
      }
    }
    return counts;
  }
}
