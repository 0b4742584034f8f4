package dev.holdfast.plugin.syntax;

import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Location;
import java.util.List;
import java.util.Locale;

/** Parses the text of a config file as JSON, YAML or TOML. */
public enum Syntax {
  JSON,
  YAML,
  TOML;

  /** Chooses by the extension, or else by the first character, because per-node files have none. */
  public static Syntax of(String file, String text) {
    // A file in a ConfigMap is named manifest.yaml[key].
    String name = file.toLowerCase(Locale.ROOT).replaceFirst("]$", "");
    if (name.endsWith(".toml")) {
      return TOML;
    }
    return name.matches("(?s).*\\.ya?ml") || !text.stripLeading().matches("(?s)[{\\[/].*")
        ? YAML
        : JSON;
  }

  /** Returns the file's documents: at least one. Only YAML can have more. */
  public static List<Value> parse(String file, String text) throws SyntaxException {
    if (text.stripLeading().startsWith("```")) {
      throw new SyntaxException(
          Location.at(file, text, text.indexOf('`')),
          "found a Markdown fence; remove the lines that start with ```");
    }
    List<Value> documents =
        switch (of(file, text)) {
          case JSON -> List.of(JsonSyntax.parse(file, text));
          case YAML -> yaml(file, text);
          case TOML -> TomlSyntax.parse(file, text);
        };
    if (documents.isEmpty()) {
      throw new SyntaxException(
          Location.of(file), "the file is empty; to withdraw its resources, delete it");
    }
    return documents;
  }

  /** Returns the YAML documents that are not empty. */
  public static List<Value> yaml(String file, String text) throws SyntaxException {
    try {
      return YamlSyntax.parse(file, text);
    } catch (SyntaxException notYaml) {
      // The library refuses some JSON with tabs, such as a tab before the first brace.
      if (text.stripLeading().startsWith("{") && text.contains("\t")) {
        return List.of(JsonSyntax.parse(file, text));
      }
      throw notYaml;
    }
  }

  static void checkSize(Location at, int depth, int values) throws SyntaxException {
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
