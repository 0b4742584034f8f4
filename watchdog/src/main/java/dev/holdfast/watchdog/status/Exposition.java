package dev.holdfast.watchdog.status;

import java.util.StringJoiner;

/**
 * Writes Prometheus's text format. A client library would cost more memory than all of this
 * package.
 */
final class Exposition {
  private final StringBuilder text = new StringBuilder();
  private String family = "";

  void family(String name, String type, String help) {
    family = name;
    text.append("# HELP ")
        .append(name)
        .append(' ')
        .append(help)
        .append("\n# TYPE ")
        .append(name)
        .append(' ')
        .append(type)
        .append('\n');
  }

  /** {@code labels} alternate names and values. */
  void sample(Number value, String... labels) {
    suffixed("", value, labels);
  }

  void sample(boolean value, String... labels) {
    sample(value ? 1 : 0, labels);
  }

  void suffixed(String suffix, Number value, String... labels) {
    StringJoiner pairs = new StringJoiner(",", "{", "}").setEmptyValue("");
    for (int i = 0; i < labels.length; i += 2) {
      pairs.add(
          labels[i]
              + "=\""
              + labels[i + 1].replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")
              + '"');
    }
    text.append(family).append(suffix).append(pairs).append(' ').append(value).append('\n');
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
