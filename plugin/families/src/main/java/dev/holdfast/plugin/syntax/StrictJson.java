package dev.holdfast.plugin.syntax;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;

/**
 * Refuses what only YAML allows in a JSON file. As YAML, a curly quote or a // comment would become
 * part of a key or a value, and the replaced plugins would refuse the file after a rollback.
 */
public final class StrictJson {
  static final String RULES =
      "JSON needs straight double quotes and a comma between items, and allows no comment and no"
          + " comma before a closing bracket";

  private static final JsonFactory FACTORY =
      JsonFactory.builder().disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES).build();

  private StrictJson() {}

  public static void check(String file, String text) throws SyntaxException {
    try (JsonParser parser = FACTORY.createParser(text)) {
      try {
        parser.nextToken();
        parser.skipChildren();
        if (parser.nextToken() != null) {
          throw refusal(file, text, parser.currentTokenLocation());
        }
      } catch (JsonProcessingException e) {
        throw refusal(
            file, text, Objects.requireNonNullElse(e.getLocation(), parser.currentLocation()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static SyntaxException refusal(String file, String text, JsonLocation at) {
    String line = text.lines().skip(Math.max(0, at.getLineNr() - 1)).findFirst().orElse("");
    int column = Math.clamp(at.getColumnNr(), 1, line.length() + 1);
    return new SyntaxException(
        new Location(file, at.getLineNr(), column),
        "not valid JSON: found "
            + Text.quote(
                line.substring(Math.max(0, column - 20), Math.min(line.length(), column + 20))
                    .strip())
            + "; "
            + RULES);
  }
}
