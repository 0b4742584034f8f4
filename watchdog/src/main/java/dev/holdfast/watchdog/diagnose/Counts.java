package dev.holdfast.watchdog.diagnose;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalInt;

/**
 * The healthy devices of one resource: as expected, as sent by the plugin, as listed by the kubelet
 * and as allocatable on the Node. An empty count is unknown.
 */
public record Counts(
    OptionalInt expected, OptionalInt sent, OptionalInt kubelet, OptionalInt node) {
  public static String format(OptionalInt count) {
    return count.isPresent() ? Integer.toString(count.getAsInt()) : "unknown";
  }

  /** The kubelet's count, or the Node's if the kubelet cannot be asked. */
  public OptionalInt listed() {
    return kubelet.isPresent() ? kubelet : node;
  }

  /** The counts in order, by the names that metrics and {@code status} use. */
  public Map<String, OptionalInt> byView() {
    Map<String, OptionalInt> views = new LinkedHashMap<>();
    views.put("expected", expected);
    views.put("sent", sent);
    views.put("kubelet", kubelet);
    views.put("node", node);
    return views;
  }

  @Override
  public String toString() {
    return "expected %s, sent %s, kubelet %s, Node %s"
        .formatted(format(expected), format(sent), format(kubelet), format(node));
  }
}
