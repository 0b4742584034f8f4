package dev.holdfast.plugin.syntax;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseOptions;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;

/** Reads TOML. No other class names the library, so it loads only when a TOML file is read. */
final class TomlSyntax {
  private static final Pattern HEX_VALUE = Pattern.compile("[^=]*+=\\s*+(0x[0-9a-fA-F_]++)");

  private final String file;
  private final List<String> lines;
  private int values;

  private TomlSyntax(String file, String text) {
    this.file = file;
    this.lines = text.lines().toList();
  }

  /** Returns the one document, or none if the file has no key. */
  static List<Value> parse(String file, String text) throws SyntaxException {
    if (text.length() > Limits.TOML_CHARACTERS) {
      throw new SyntaxException(
          Location.of(file),
          "is larger than 64 KiB, the most that a TOML file may have; split it, or use YAML");
    }
    TomlParseResult result =
        Toml.parse(text, TomlParseOptions.sourceless().withMaxNestingDepth(Limits.DEPTH));
    TomlSyntax syntax = new TomlSyntax(file, text);
    Location start = new Location(file, 1, 1);
    if (result.hasErrors()) {
      TomlParseError first = result.errors().getFirst();
      throw new SyntaxException(
          syntax.locate(first.position(), start),
          "not valid TOML: " + Text.shorten(String.valueOf(first.getMessage()), 200));
    }
    return result.isEmpty() ? List.of() : List.of(syntax.value(result, start, 0));
  }

  private Value value(Object parsed, Location at, int depth) throws SyntaxException {
    Syntax.checkSize(at, depth, ++values);
    return switch (parsed) {
      case TomlTable table -> {
        List<Value.Entry> entries = new ArrayList<>();
        for (Map.Entry<String, Object> entry : table.entrySet()) {
          Location keyAt = locate(table.inputPositionOf(List.of(entry.getKey())), at);
          entries.add(
              new Value.Entry(entry.getKey(), value(entry.getValue(), keyAt, depth + 1), keyAt));
        }
        yield new Value.Mapping(entries, at);
      }
      case TomlArray array -> {
        List<Value> items = new ArrayList<>();
        for (int i = 0; i < array.size(); i++) {
          items.add(value(array.get(i), locate(array.inputPositionOf(i), at), depth + 1));
        }
        yield new Value.Sequence(items, at);
      }
      case Long number -> new Value.Scalar(Value.Kind.NUMBER, asWritten(number, at), at);
      case Double number -> new Value.Scalar(Value.Kind.NUMBER, number.toString(), at);
      case Boolean flag -> new Value.Scalar(Value.Kind.BOOLEAN, flag.toString(), at);
      default -> new Value.Scalar(Value.Kind.TEXT, parsed.toString(), at);
    };
  }

  /** The library drops the radix, and as a USB ID 0x1209 is not the same as 4617. */
  private String asWritten(long number, Location key) {
    String line = key.line() <= lines.size() ? lines.get(key.line() - 1) : "";
    int start = Math.min(key.column() - 1, line.length());
    Matcher hex = HEX_VALUE.matcher(line).region(start, Math.min(line.length(), start + 100));
    return hex.lookingAt() ? "0x" + Long.toHexString(number) : Long.toString(number);
  }

  private Location locate(@Nullable TomlPosition position, Location fallback) {
    return position == null ? fallback : new Location(file, position.line(), position.column());
  }
}
