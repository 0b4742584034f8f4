package dev.holdfast.plugin.syntax;

import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Location;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Chooses the syntax of a file and reads it. */
public final class Syntax {
  private static final List<String> GENERIC_KEYS = List.of("devices", "device", "domain");

  private Syntax() {}

  /** The file's documents: at least one. Only YAML can have more. */
  public static List<Value> parse(String file, String text) throws SyntaxException {
    String name = file.toLowerCase(Locale.ROOT).replaceFirst("]$", "");
    String start = text.stripLeading();
    if (start.startsWith("```")) {
      throw new SyntaxException(
          Location.at(file, text, text.length() - start.length()),
          "found a Markdown fence; remove the lines that start with ```");
    }
    List<Value> documents;
    if (name.endsWith(".toml")) {
      documents = TomlSyntax.parse(file, text);
    } else if (!name.matches("(?s).*\\.ya?ml")
        && (start.startsWith("{") || start.startsWith("[") || start.startsWith("/"))) {
      // By content, because per-node files have no extension.
      documents = json(file, text);
    } else {
      documents = yaml(file, text);
    }
    if (documents.isEmpty()) {
      throw new SyntaxException(
          Location.of(file), "the file is empty; to withdraw its resources, delete it");
    }
    return documents;
  }

  /**
   * generic-device-plugin reads its config.json as YAML, so its files may be in flow style. The
   * other plugins need strict JSON, and a rollback would fail on anything less.
   */
  private static List<Value> json(String file, String text) throws SyntaxException {
    try {
      return List.of(JsonSyntax.parse(file, text));
    } catch (SyntaxException notJson) {
      return genericYaml(file, text).orElseThrow(() -> notJson);
    }
  }

  private static Optional<List<Value>> genericYaml(String file, String text) {
    try {
      return Optional.of(YamlSyntax.parse(file, text))
          .filter(documents ->
              !documents.isEmpty()
                  && documents.getFirst() instanceof Value.Mapping top
                  && GENERIC_KEYS.stream().anyMatch(top::hasIgnoringCase));
    } catch (SyntaxException notYaml) {
      return Optional.empty();
    }
  }

  /** The documents that are not empty. */
  public static List<Value> yaml(String file, String text) throws SyntaxException {
    try {
      return YamlSyntax.parse(file, text);
    } catch (SyntaxException notYaml) {
      // Go's YAML takes JSON that is indented with tabs; this library does not.
      if (text.stripLeading().startsWith("{") && text.contains("\t")) {
        return List.of(JsonSyntax.parse(file, text));
      }
      throw notYaml;
    }
  }

  public static void checkSize(Location at, int depth, int values) throws SyntaxException {
    if (depth > Limits.DEPTH) {
      throw new SyntaxException(
          at,
          "nested more than "
              + Limits.DEPTH
              + " levels deep; check the brackets and the indentation");
    }
    if (values > Limits.VALUES) {
      throw new SyntaxException(
          at,
          "found more than "
              + Limits.VALUES
              + " values, counting what aliases repeat; split the file");
    }
  }
}
