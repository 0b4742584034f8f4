package dev.holdfast.plugin.syntax;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import java.util.List;
import java.util.Optional;

/** A parsed config file, or a part of one, with its location. It is the same for every syntax. */
public sealed interface Value {
  Location at();

  /** Describes the value in a few words, for "found ..." in a message. */
  default String describe() {
    return switch (this) {
      case Scalar scalar ->
          switch (scalar.kind()) {
            case TEXT -> "the text " + Text.quote(scalar.text());
            case NUMBER -> "the number " + Text.shorten(scalar.text(), 40);
            case BOOLEAN -> scalar.text();
            case NULL -> "nothing";
          };
      case Sequence _ -> "a list";
      case Mapping _ -> "an object";
    };
  }

  default boolean isNull() {
    return this instanceof Scalar scalar && scalar.kind() == Kind.NULL;
  }

  default Optional<Scalar> asScalar() {
    return this instanceof Scalar scalar ? Optional.of(scalar) : Optional.empty();
  }

  /** The type of a scalar. */
  enum Kind {
    TEXT,
    NUMBER,
    BOOLEAN,
    NULL
  }

  /** {@code text} is as written, so that {@code 0403} is not yet 259 or 403. */
  record Scalar(Kind kind, String text, Location at) implements Value {}

  /** A list. */
  record Sequence(List<Value> items, Location at) implements Value {
    public Sequence {
      items = List.copyOf(items);
    }
  }

  /** An object. It keeps repeated keys, in order. */
  record Mapping(List<Entry> entries, Location at) implements Value {
    public Mapping {
      entries = List.copyOf(entries);
    }

    /** Returns the last value under exactly this key. */
    public Optional<Value> get(String key) {
      return entries.reversed().stream()
          .filter(entry -> entry.key().equals(key))
          .findFirst()
          .map(Entry::value);
    }

    public boolean hasIgnoringCase(String key) {
      return entries.stream().anyMatch(entry -> entry.key().equalsIgnoreCase(key));
    }
  }

  /** One key of an object; {@code at} is the key's location. */
  record Entry(String key, Value value, Location at) {}
}
