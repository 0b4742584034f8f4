package dev.holdfast.plugin.syntax;

import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Problem;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Collects problems, so that all of them are reported at once. */
public final class Problems {
  private static final int MAX_KEPT = 200;

  private final Set<Problem> found;
  private final @Nullable Problems parent;
  private final Set<String> ignoredKeys;
  private int errors;

  public Problems() {
    this(new LinkedHashSet<>(), new TreeSet<>(), null);
  }

  private Problems(Set<Problem> found, Set<String> ignoredKeys, @Nullable Problems parent) {
    this.ignoredKeys = ignoredKeys;
    this.found = found;
    this.parent = parent;
  }

  /** Returns a collector that also adds to this one, and whose {@link #hasErrors} is its own. */
  public Problems nested() {
    return new Problems(found, ignoredKeys, this);
  }

  public void error(Location at, String text) {
    add(Problem.error(at, text));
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
    if (parent != null) {
      parent.add(problem);
    } else if (problem.isError() ? errors <= MAX_KEPT : found.size() < MAX_KEPT) {
      found.add(problem);
    }
  }

  /** Records a key that was not understood. Its warning is reported apart from this. */
  public void ignoredKey(String key) {
    ignoredKeys.add(key);
  }

  public Set<String> ignoredKeys() {
    return Collections.unmodifiableSet(ignoredKeys);
  }

  public boolean hasErrors() {
    return errors > 0;
  }

  public List<Problem> all() {
    return List.copyOf(found);
  }
}
