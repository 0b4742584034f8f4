package dev.holdfast.plugin.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.plugin.syntax.Problems;
import java.io.IOException;
import java.io.Reader;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** A config file's text before it is parsed. {@code problems} arose in reading or decoding it. */
public record ConfigText(String name, String text, List<Problem> problems) {
  private static final String NOT_TEXT =
      "is not a text file; save it as UTF-8, or take it out of the config directory";

  /** With this feature off, a parser's input source is always a Reader. */
  private static final JsonFactory DECODER =
      JsonFactory.builder().disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES).build();

  public ConfigText {
    problems = List.copyOf(problems);
  }

  ConfigText(String name, String text) {
    this(name, text, List.of());
  }

  static ConfigText unreadable(String name, String why) {
    return new ConfigText(name, "", List.of(Problem.error(Location.of(name), why)));
  }

  /** Accepts UTF-8 and UTF-16, with or without a byte-order mark, and any line ending. */
  static ConfigText decode(String name, byte[] bytes) {
    if (bytes.length > Limits.FILE_BYTES) {
      return unreadable(
          name, "is larger than 1 MiB, the most that a config file may have; split it");
    }
    String raw;
    // Unlike the YAML library's reader, Jackson's recognises UTF-16 that has no byte-order mark.
    try (JsonParser parser = DECODER.createParser(bytes)) {
      raw = ((Reader) parser.getInputSource()).readAllAsString();
    } catch (IOException e) {
      return unreadable(name, NOT_TEXT);
    }
    if (raw.indexOf(0) >= 0) {
      return unreadable(name, NOT_TEXT);
    }
    Problems problems = new Problems();
    if (!Arrays.equals(raw.getBytes(UTF_8), bytes)) {
      if (raw.indexOf('\ufffd') >= 0) {
        problems.warning(Location.of(name), "has bytes that are not valid UTF-8; save it as UTF-8");
      } else {
        problems.note(
            Location.of(name),
            "has a byte-order mark or is not UTF-8; the replaced plugins may refuse that, so save"
                + " it as plain UTF-8 before a rollback");
      }
    }
    String text = raw.replace("\r\n", "\n").replace('\r', '\n');
    // Text copied from a web page has these, and the errors they cause point at what looks right.
    int noBreak = text.indexOf('\u00a0');
    if (noBreak >= 0) {
      problems.warning(
          Location.at(name, text, noBreak),
          "found a no-break space, which does not count as a space; replace each with a plain one");
    }
    return new ConfigText(name, text, problems.all());
  }

  boolean isReadable() {
    return problems.stream().noneMatch(Problem::isError);
  }

  /** As sha256sum gives it for the file, if that is plain UTF-8 with Unix line endings. */
  String sha256() {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
