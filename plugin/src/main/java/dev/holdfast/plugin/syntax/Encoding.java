package dev.holdfast.plugin.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problems;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** Turns a file's bytes into text, however an editor saved it. */
public final class Encoding {
  private Encoding() {}

  public static String decode(String file, byte[] bytes, Problems problems) throws SyntaxException {
    Charset charset = charset(bytes);
    String text;
    try {
      text = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      problems.warning(
          Location.of(file), "has bytes that are not valid " + charset + "; save it as UTF-8");
      text = new String(bytes, charset);
    }
    boolean marked = text.startsWith("\ufeff");
    if (marked || !charset.equals(UTF_8)) {
      problems.note(
          Location.of(file),
          "is saved as "
              + (charset.equals(UTF_8) ? "UTF-8 with a byte-order mark" : charset)
              + "; the replaced plugins may refuse that, so save it as plain UTF-8 before a"
              + " rollback");
    }
    if (text.indexOf(0) >= 0) {
      throw new SyntaxException(
          Location.of(file),
          "is not a text file; save it as UTF-8, or take it out of the config folder");
    }
    String clean = text.substring(marked ? 1 : 0).replace("\r\n", "\n").replace('\r', '\n');
    // Text copied from a web page has these, and the errors they cause point at what looks right.
    int noBreak = clean.indexOf('\u00a0');
    if (noBreak >= 0) {
      problems.warning(
          Location.at(file, clean, noBreak),
          "found a no-break space, which does not count as a space; replace each with a plain one");
    }
    return clean;
  }

  /** Without a byte-order mark, UTF-16 shows by the zero byte in its first, ASCII, character. */
  private static Charset charset(byte[] bytes) {
    if (bytes.length < 2) {
      return UTF_8;
    }
    int first = bytes[0] & 0xff;
    int second = bytes[1] & 0xff;
    if ((first == 0xff && second == 0xfe) || (first != 0 && second == 0)) {
      return StandardCharsets.UTF_16LE;
    }
    return (first == 0xfe && second == 0xff) || (first == 0 && second != 0)
        ? StandardCharsets.UTF_16BE
        : UTF_8;
  }
}
