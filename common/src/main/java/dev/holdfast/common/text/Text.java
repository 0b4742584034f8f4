package dev.holdfast.common.text;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.Objects;
import java.util.stream.Collectors;

/** Formats parts of messages, and escapes users' text so that it cannot forge a log line. */
public final class Text {
  private static final int MAX_QUOTED = 100;

  private Text() {}

  /** The text in quotes, escaped, and shortened if it is long. */
  public static String quote(String text) {
    return '"'
        + oneLine(
            new String(JsonStringEncoder.getInstance().quoteAsString(shorten(text, MAX_QUOTED))))
        + '"';
  }

  /** Escapes whatever could start a new line or control a terminal. */
  public static String oneLine(String text) {
    StringBuilder line = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      int type = Character.getType(c);
      if (c == '\n') {
        line.append("\\n");
      } else if (type == Character.CONTROL
          || type == Character.FORMAT
          || type == Character.LINE_SEPARATOR
          || type == Character.PARAGRAPH_SEPARATOR) {
        line.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        line.append(c);
      }
    }
    return line.toString();
  }

  public static String shorten(String text, int max) {
    if (text.length() <= max) {
      return text;
    }
    int end = max - 3;
    return text.substring(0, Character.isHighSurrogate(text.charAt(end - 1)) ? end - 1 : end)
        + "...";
  }

  /** The first few items, and how many more there are. */
  public static String some(Collection<?> items, int max) {
    String shown = items.stream().limit(max).map(String::valueOf).collect(Collectors.joining(", "));
    return items.size() <= max ? shown : shown + " and " + (items.size() - max) + " more";
  }

  /** "1 device", "2 devices". */
  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** The root cause of a failure, in words and without a stack trace. */
  public static String cause(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return switch (root) {
      case NoSuchFileException e -> e.getFile() + ": no such file or directory";
      case AccessDeniedException e -> e.getFile() + ": Permission denied";
      case NotDirectoryException e -> e.getFile() + ": not a directory";
      default -> Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    };
  }
}
