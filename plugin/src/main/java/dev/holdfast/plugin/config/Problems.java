package dev.holdfast.plugin.config;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects problems, so that one reading reports all of them. */
public final class Problems {
  private static final int MAX_KEPT = 200;

  private final Set<Problem> found = new LinkedHashSet<>();
  private int errors;

  public void error(Location at, String text) {
    add(new Problem(Problem.Severity.ERROR, at, text));
  }

  public void warning(Location at, String text) {
    add(new Problem(Problem.Severity.WARNING, at, text));
  }

  public void note(Location at, String text) {
    add(new Problem(Problem.Severity.NOTE, at, text));
  }

  public void add(Problem problem) {
    if (problem.isError()) {
      errors++;
    }
    if (problem.isError() ? errors <= MAX_KEPT : found.size() < MAX_KEPT) {
      found.add(problem);
    }
  }

  /** Compare before and after reading a pool to learn whether it must be rejected. */
  public int errorCount() {
    return errors;
  }

  public List<Problem> all() {
    return List.copyOf(found);
  }
}
