package dev.holdfast.plugin.syntax;

import dev.holdfast.common.text.Spelling;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.Problem;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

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
  public void warnOfUnknownKeys() {
    reportUnknownKeys(Problem.Severity.WARNING, "is ignored");
  }

  /** Like {@link #warnOfUnknownKeys}, but for selectors: ignoring one would widen the pool. */
  public void rejectUnknownKeys() {
    reportUnknownKeys(
        Problem.Severity.ERROR,
        "rejects the pool, because ignoring a selector could select too much");
  }

  private void reportUnknownKeys(Problem.Severity severity, String consequence) {
    for (Value.Entry entry : mapping.entries()) {
      if (Stream.concat(known.stream(), ignored.stream())
          .noneMatch(key -> matches(key, entry.key()))) {
        String text =
            "the unknown key %s %s; the nearest known key is %s"
                .formatted(
                    Text.quote(entry.key()), consequence, Spelling.nearest(entry.key(), known));
        owner.problems().add(new Problem(severity, entry.at(), owner.prefixed(text)));
      }
    }
  }

  /** Whether a key as it was written counts as this one. */
  public boolean matches(String key, String written) {
    return ignoreCase ? key.equalsIgnoreCase(written) : key.equals(written);
  }
}
