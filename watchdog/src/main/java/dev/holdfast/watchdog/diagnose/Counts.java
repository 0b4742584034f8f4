package dev.holdfast.watchdog.diagnose;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalInt;

/** The four counts of one resource. */
public record Counts(
    OptionalInt expected, OptionalInt sent, OptionalInt kubelet, OptionalInt node) {
  public static String show(OptionalInt count) {
    return count.isPresent() ? Integer.toString(count.getAsInt()) : "unknown";
  }

  /** By the names that metrics and {@code status} use, in order. */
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
    return "expected "
        + show(expected)
        + ", sent "
        + show(sent)
        + ", kubelet "
        + show(kubelet)
        + ", Node "
        + show(node);
  }
}
