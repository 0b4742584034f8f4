package dev.holdfast.plugin.syntax;

import dev.holdfast.plugin.core.model.Location;
import java.util.List;
import java.util.Locale;

/**
 * The syntax of a config file. One parser reads both JSON and YAML, because generic-device-plugin
 * allows YAML in its config.json. {@link StrictJson} holds the other families' files to JSON.
 */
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
    Syntax syntax = of(file, text);
    List<Value> documents =
        syntax == TOML ? TomlSyntax.parse(file, text) : YamlSyntax.parse(file, text, syntax);
    if (documents.isEmpty()) {
      throw new SyntaxException(
          Location.of(file), "the file is empty; to withdraw its resources, give it an empty list");
    }
    return documents;
  }

  /** Returns the YAML documents that are not empty. */
  public static List<Value> yaml(String file, String text) throws SyntaxException {
    return YamlSyntax.parse(file, text, YAML);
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
