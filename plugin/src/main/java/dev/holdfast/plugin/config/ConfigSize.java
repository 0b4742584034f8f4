package dev.holdfast.plugin.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.syntax.Value;

/** The size of some config, as it counts against a node's limits. */
record ConfigSize(long bytes, long values) {
  static final ConfigSize NONE = new ConfigSize(0, 0);

  /** Counts aliases as expanded, because a pool's definition holds them that way. */
  static ConfigSize of(Value value) {
    return switch (value) {
      case Value.Scalar scalar -> new ConfigSize(scalar.text().length(), 1);
      case Value.Sequence list ->
          list.items().stream().map(ConfigSize::of).reduce(new ConfigSize(0, 1), ConfigSize::plus);
      case Value.Mapping mapping ->
          mapping.entries().stream()
              .map(entry -> of(entry.value()))
              .reduce(new ConfigSize(0, 1), ConfigSize::plus);
    };
  }

  /** The size as a string in the stored JSON, where an escaped character counts twice. */
  static long storedBytes(String text) {
    return text.getBytes(UTF_8).length
        + text.chars().filter(c -> c < ' ' || c == '"' || c == '\\').count();
  }

  ConfigSize plus(ConfigSize other) {
    return new ConfigSize(bytes + other.bytes, values + other.values);
  }

  boolean isWithinLimits() {
    return bytes <= Limits.NODE_BYTES && values <= Limits.NODE_VALUES;
  }

  /** Explains why a file of this size does not fit beside the others. */
  String refusal(ConfigSize others) {
    boolean tooLong = bytes + others.bytes > Limits.NODE_BYTES;
    return "has "
        + (tooLong ? bytes + " bytes when stored" : values + " values")
        + "; other files have "
        + (tooLong ? others.bytes : others.values)
        + " of the "
        + (tooLong ? Limits.NODE_BYTES : Limits.NODE_VALUES)
        + " that a node's config may have, so shorten or remove this file or another";
  }
}
