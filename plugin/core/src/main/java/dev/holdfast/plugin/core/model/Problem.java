package dev.holdfast.plugin.core.model;

import dev.holdfast.common.text.Text;

/** Something to tell the operator. An error means that a file or a pool was rejected. */
public record Problem(Severity severity, Location location, String text) {
  /**
   * A note marks input that Holdfast accepts and the replaced plugin would have read differently.
   */
  public enum Severity {
    NOTE,
    WARNING,
    ERROR
  }

  public static Problem error(Location location, String text) {
    return new Problem(Severity.ERROR, location, text);
  }

  public boolean isError() {
    return severity == Severity.ERROR;
  }

  public String message() {
    return Text.oneLine(location + ": " + text);
  }
}
