package dev.holdfast.plugin.syntax;

import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problems;

/** Thrown for a file that cannot be parsed. */
public final class SyntaxException extends Exception {
  private static final long serialVersionUID = 1;
  private final transient Location location;
  private final String text;

  public SyntaxException(Location location, String text) {
    super(location + ": " + text);
    this.location = location;
    this.text = text;
  }

  public void reportTo(Problems problems) {
    problems.error(location, text);
  }
}
