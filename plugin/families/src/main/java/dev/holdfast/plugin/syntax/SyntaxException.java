package dev.holdfast.plugin.syntax;

import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Problem;

/** Thrown for a file that cannot be parsed. */
public final class SyntaxException extends Exception {
  private static final long serialVersionUID = 1;
  private final transient Problem problem;

  public SyntaxException(Location location, String text) {
    super(location + ": " + text);
    problem = Problem.error(location, text);
  }

  public void reportTo(Problems problems) {
    problems.add(problem);
  }
}
