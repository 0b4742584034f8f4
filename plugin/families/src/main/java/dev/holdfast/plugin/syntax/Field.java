package dev.holdfast.plugin.syntax;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A value with the path that leads to it, such as {@code configList[0].rdmaHcaMax}. Asking for the
 * wrong type reports an error and returns nothing: like the Go plugins, it never coerces.
 */
public record Field(String path, Value value, Problems problems) {
  public static Field root(Value value, Problems problems) {
    return new Field("", value, problems.nested());
  }

  public Location at() {
    return value.at();
  }

  public Optional<String> text() {
    return scalar(Value.Kind.TEXT, "write it as text, in quotes");
  }

  /** Any scalar, as it was written. */
  public Optional<String> literal() {
    return value instanceof Value.Scalar scalar
        ? Optional.of(scalar.text())
        : reject("write a single value");
  }

  public Optional<Boolean> flag() {
    return scalar(Value.Kind.BOOLEAN, "write true or false, without quotes")
        .map(text -> Set.of("true", "yes", "on").contains(text.toLowerCase(Locale.ROOT)));
  }

  public Optional<Integer> number(int min, int max) {
    String advice = "write a whole number from " + min + " to " + max + ", without quotes";
    return scalar(Value.Kind.NUMBER, advice)
        .flatMap(text -> {
          boolean fits =
              text.matches("-?[0-9]{1,18}")
                  && Long.parseLong(text) >= min
                  && Long.parseLong(text) <= max;
          return fits ? Optional.of(Integer.valueOf(text)) : reject(advice);
        });
  }

  public List<Field> items() {
    if (!(value instanceof Value.Sequence list)) {
      error("found " + value.describe() + "; write a list, as in [...]");
      return List.of();
    }
    return IntStream.range(0, list.items().size())
        .mapToObj(i -> new Field(path + "[" + i + "]", list.items().get(i), problems.nested()))
        .toList();
  }

  /** An object whose keys match in any case, as in Go's JSON. */
  public Optional<Fields> object() {
    return mapping().map(mapping -> new Fields(this, mapping, /* ignoreCase= */ true));
  }

  public Optional<Fields> exactObject() {
    return mapping().map(mapping -> new Fields(this, mapping, /* ignoreCase= */ false));
  }

  /** An object whose keys are data. The later of two equal keys wins. */
  public Map<String, Field> entries() {
    Map<String, Field> entries = new LinkedHashMap<>();
    mapping()
        .ifPresent(
            mapping -> mapping.entries().forEach(entry -> entries.put(entry.key(), child(entry))));
    return entries;
  }

  /** Whether an error was reported on this field, or on one that was reached through it. */
  public boolean hasErrors() {
    return problems.hasErrors();
  }

  public void error(String text) {
    problems.error(at(), prefixed(text));
  }

  public void warning(String text) {
    problems.warning(at(), prefixed(text));
  }

  /** Warns that this field's key is ignored, which may leave a pool with less than was meant. */
  public void ignoredKey(String key, String text) {
    problems.ignoredKey(key);
    warning(text);
  }

  public void note(String text) {
    problems.note(at(), prefixed(text));
  }

  Field child(Value.Entry entry) {
    return new Field(
        (path.isEmpty() ? "" : path + ".") + Text.shorten(entry.key(), 80),
        entry.value(),
        problems.nested());
  }

  String prefixed(String text) {
    return path.isEmpty() ? text : path + ": " + text;
  }

  private Optional<Value.Mapping> mapping() {
    return value instanceof Value.Mapping mapping
        ? Optional.of(mapping)
        : reject("write an object, as in {...}");
  }

  private Optional<String> scalar(Value.Kind kind, String advice) {
    return value instanceof Value.Scalar scalar && scalar.kind() == kind
        ? Optional.of(scalar.text())
        : reject(advice);
  }

  private <T> Optional<T> reject(String advice) {
    error("found " + value.describe() + "; " + advice);
    return Optional.empty();
  }
}
