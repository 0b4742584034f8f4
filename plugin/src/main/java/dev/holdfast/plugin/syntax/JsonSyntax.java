package dev.holdfast.plugin.syntax;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.Location;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Reads strict JSON, as the Go plugins do: a file that loads here also loads after a rollback. */
final class JsonSyntax {
  private static final JsonFactory FACTORY =
      JsonFactory.builder().disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES).build();

  private final String file;
  private final JsonParser parser;
  private int values;

  private JsonSyntax(String file, JsonParser parser) {
    this.file = file;
    this.parser = parser;
  }

  static Value parse(String file, String text) throws SyntaxException {
    try (JsonParser parser = FACTORY.createParser(text)) {
      return new JsonSyntax(file, parser).document(text);
    } catch (IOException e) {
      throw new SyntaxException(Location.of(file), "cannot be read as JSON: " + Text.cause(e));
    }
  }

  private Value document(String text) throws IOException, SyntaxException {
    try {
      parser.nextToken();
      Value value = value(0);
      if (parser.nextToken() != null) {
        throw new SyntaxException(
            here(), "found more text after the end of the JSON document; remove it");
      }
      return value;
    } catch (JsonProcessingException e) {
      JsonLocation at = Objects.requireNonNullElse(e.getLocation(), parser.currentLocation());
      throw new SyntaxException(
          locate(at), "not valid JSON: " + explain(e, text, (int) at.getCharOffset()));
    }
  }

  private Value value(int depth) throws IOException, SyntaxException {
    Location at = here();
    Syntax.checkSize(at, depth, ++values);
    JsonToken token = Objects.requireNonNullElse(parser.currentToken(), JsonToken.VALUE_NULL);
    if (token == JsonToken.START_OBJECT) {
      List<Value.Entry> entries = new ArrayList<>();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String key = parser.currentName();
        Location keyAt = here();
        parser.nextToken();
        entries.add(new Value.Entry(key, value(depth + 1), keyAt));
      }
      return new Value.Mapping(entries, at);
    }
    if (token == JsonToken.START_ARRAY) {
      List<Value> items = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.add(value(depth + 1));
      }
      return new Value.Sequence(items, at);
    }
    return switch (token) {
      case VALUE_NULL -> new Value.Scalar(Value.Kind.NULL, "null", at);
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT ->
          new Value.Scalar(Value.Kind.NUMBER, parser.getText(), at);
      case VALUE_TRUE, VALUE_FALSE -> new Value.Scalar(Value.Kind.BOOLEAN, parser.getText(), at);
      default -> new Value.Scalar(Value.Kind.TEXT, parser.getText(), at);
    };
  }

  /** Names the common mistakes by the character at which the parser stopped. */
  private static String explain(JsonProcessingException e, String text, int offset) {
    if (offset >= text.length()) {
      return "the file ends too early; it may be half-written, or lack a closing bracket or quote";
    }
    String before = text.substring(0, Math.max(0, offset));
    // After a backslash, the mistake is the escape and not the character.
    char found = before.endsWith("\\") ? '\\' : text.charAt(before.length());
    if ((found == ']' || found == '}') && before.stripTrailing().endsWith(",")) {
      return "found a comma before the closing bracket; remove the comma";
    }
    return switch (found) {
      case '/', '#' -> "found a comment, which JSON does not allow; remove it";
      case '\'', '\u201c', '\u201d', '\u2018', '\u2019' ->
          "found a single or curly quote; use straight double quotes";
      // The end of Jackson's message is advice for programmers.
      default ->
          String.valueOf(e.getOriginalMessage())
              .replaceAll("(?s) \\((?:for \\w+ starting|start marker).*|: enable `.*", "");
    };
  }

  private Location here() {
    return locate(parser.currentTokenLocation());
  }

  private Location locate(JsonLocation at) {
    return new Location(file, Math.max(1, at.getLineNr()), Math.max(1, at.getColumnNr()));
  }
}
