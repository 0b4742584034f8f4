package dev.holdfast.plugin.syntax;

import dev.holdfast.common.text.Spelling;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Problem;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** Reads an object's keys. A key that the caller never asks for is reported as unknown. */
public final class Fields {
  private final Field owner;
  private final Value.Mapping mapping;
  private final boolean ignoreCase;
  private final Set<String> known = new LinkedHashSet<>();
  private final Set<String> ignored = new HashSet<>();

  Fields(Field owner, Value.Mapping mapping, boolean ignoreCase) {
    this.owner = owner;
    this.mapping = mapping;
    this.ignoreCase = ignoreCase;
  }

  /** The object itself, for problems that concern no single key. */
  public Field self() {
    return owner;
  }

  /** As in Go, null counts as absent and a repeated key takes its later value. */
  public Optional<Field> get(String key) {
    known.add(key);
    List<Value.Entry> found =
        mapping.entries().stream()
            .filter(entry -> matches(key, entry.key()) && !entry.value().isNull())
            .toList();
    if (found.size() > 1) {
      String repeated =
          key + " is given " + found.size() + " times and the last one counts; remove the others";
      owner.problems().warning(found.getLast().at(), owner.prefixed(repeated));
    }
    return found.isEmpty() ? Optional.empty() : Optional.of(owner.child(found.getLast()));
  }

  public Optional<Field> require(String key, String advice) {
    Optional<Field> field = get(key);
    if (field.isEmpty()) {
      owner.error(key + " is missing; " + advice);
    }
    return field;
  }

  public boolean flag(String key) {
    return get(key).flatMap(Field::flag).orElse(false);
  }

  public List<Field> items(String key) {
    return get(key).map(Field::items).orElse(List.of());
  }

  /** Reads each item of a list with {@code reader}, which reports those that it cannot use. */
  public <T> List<T> list(String key, Function<Field, Optional<T>> reader) {
    return items(key).stream().map(reader).flatMap(Optional::stream).toList();
  }

  /** Accepts these keys without a warning, and never suggests them. */
  public void ignore(String... keys) {
    ignored.addAll(List.of(keys));
  }

  /** Call this after all known keys have been read. */
  public void warnOfUnknownKeys(KeyLevels levels) {
    reportUnknownKeys(levels, /* amongSelectors= */ false);
  }

  /**
   * Like {@link #warnOfUnknownKeys}, but for selectors: ignoring one would widen the pool. A key of
   * another level that selects nothing cannot do that, and is only a warning.
   */
  public void rejectUnknownKeys(KeyLevels levels) {
    reportUnknownKeys(levels, /* amongSelectors= */ true);
  }

  private void reportUnknownKeys(KeyLevels levels, boolean amongSelectors) {
    for (Value.Entry entry : mapping.entries()) {
      Predicate<String> isWritten = key -> matches(key, entry.key());
      if (known.stream().anyMatch(isWritten) || ignored.stream().anyMatch(isWritten)) {
        continue;
      }
      Optional<KeyLevels.Home> home = levels.homeOf(isWritten);
      boolean selects = home.map(KeyLevels.Home::selects).orElse(true);
      boolean rejects = amongSelectors && selects;
      String consequence =
          rejects
              ? "rejects the pool, because ignoring a selector could select too much"
              : "is ignored";
      String key = Text.quote(entry.key());
      String text =
          home.isEmpty()
              ? "the unknown key "
                  + key
                  + " "
                  + consequence
                  + "; the nearest known key is "
                  + Spelling.nearest(entry.key(), known)
              : "the key "
                  + key
                  + " is at the wrong level and "
                  + consequence
                  + "; it belongs "
                  + home.get().where();
      owner.problems().ignoredKey(entry.key());
      owner
          .problems()
          .add(
              new Problem(
                  rejects ? Problem.Severity.ERROR : Problem.Severity.WARNING,
                  entry.at(),
                  owner.prefixed(text)));
    }
  }

  /** Whether the key is there with a null that is spelt out, as a program writes it. */
  public boolean hasExplicitNull(String key) {
    return mapping.entries().stream()
        .filter(entry -> matches(key, entry.key()) && entry.value().isNull())
        .flatMap(entry -> entry.value().asScalar().stream())
        .anyMatch(scalar -> !scalar.text().isEmpty());
  }

  /** Whether a key as it was written counts as this one. */
  public boolean matches(String key, String written) {
    return ignoreCase ? key.equalsIgnoreCase(written) : key.equals(written);
  }
}
