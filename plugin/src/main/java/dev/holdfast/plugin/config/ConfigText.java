package dev.holdfast.plugin.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.ErrorReportConfiguration;
import com.fasterxml.jackson.core.JsonEncoding;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.ByteSourceJsonBootstrapper;
import com.fasterxml.jackson.core.util.BufferRecycler;
import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Problems;
import java.io.IOException;
import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** A config file's text before it is parsed. {@code problems} arose in reading or decoding it. */
public record ConfigText(String name, String text, List<Problem> problems) {
  private static final String NOT_TEXT =
      "is not a text file; save it as UTF-8, or take it out of the config folder";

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
    JsonEncoding encoding;
    // Unlike the YAML library's reader, Jackson recognises UTF-16 that has no byte-order mark.
    try (IOContext context =
        new IOContext(
            StreamReadConstraints.defaults(),
            StreamWriteConstraints.defaults(),
            ErrorReportConfiguration.defaults(),
            new BufferRecycler(),
            ContentReference.unknown(),
            false)) {
      encoding = new ByteSourceJsonBootstrapper(context, bytes, 0, bytes.length).detectEncoding();
    } catch (IOException e) {
      return unreadable(name, NOT_TEXT);
    }
    Charset charset = Charset.forName(encoding.getJavaName());
    String raw = new String(bytes, charset);

    Problems problems = new Problems();
    if (!Arrays.equals(raw.getBytes(charset), bytes)) {
      problems.warning(
          Location.of(name), "has bytes that are not valid " + charset + "; save it as UTF-8");
    }
    boolean marked = raw.startsWith("\ufeff");
    if (marked || !charset.equals(UTF_8)) {
      problems.note(
          Location.of(name),
          "is saved as "
              + (charset.equals(UTF_8) ? "UTF-8 with a byte-order mark" : charset)
              + "; the replaced plugins may refuse that, so save it as plain UTF-8 before a"
              + " rollback");
    }
    if (encoding.bits() == 32 || raw.indexOf(0) >= 0) {
      problems.error(Location.of(name), NOT_TEXT);
      return new ConfigText(name, "", problems.all());
    }
    String text = raw.substring(marked ? 1 : 0).replace("\r\n", "\n").replace('\r', '\n');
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
