package dev.holdfast.plugin.config;

import dev.holdfast.plugin.syntax.Limits;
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

  ConfigSize plus(ConfigSize other) {
    return new ConfigSize(bytes + other.bytes, values + other.values);
  }

  boolean isWithinLimits() {
    return bytes <= Limits.FILE_BYTES && values <= Limits.NODE_VALUES;
  }

  /** Explains a size that is past the limits. */
  String refusal() {
    return "with this file the node's config has more than "
        + (bytes > Limits.FILE_BYTES ? "1 MiB" : Limits.NODE_VALUES + " values")
        + ", counting what YAML aliases repeat; shorten or remove some files";
  }
}
