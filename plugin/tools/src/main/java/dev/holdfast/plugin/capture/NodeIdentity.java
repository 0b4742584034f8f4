package dev.holdfast.plugin.capture;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A node's name and labels, as far as they are known. They decide which config files apply. */
public record NodeIdentity(Optional<String> name, Optional<Map<String, String>> labels) {
  /** Adds the other's labels to these, unless it names another node. */
  public NodeIdentity overriddenBy(NodeIdentity other) {
    if (name.isPresent() && other.name.isPresent() && !name.equals(other.name)) {
      return other;
    }
    Map<String, String> merged = new TreeMap<>(labels.orElse(Map.of()));
    other.labels.ifPresent(merged::putAll);
    return new NodeIdentity(other.name.or(() -> name), labels.or(other::labels).map(_ -> merged));
  }
}
