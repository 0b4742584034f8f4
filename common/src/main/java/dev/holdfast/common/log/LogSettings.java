package dev.holdfast.common.log;

import dev.holdfast.common.process.Environment;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.logging.LogManager;
import org.slf4j.event.Level;

/** How much is logged, and in which form. */
public record LogSettings(Level level, Format format) {
  /** One line per record in either form. */
  public enum Format {
    TEXT,
    JSON
  }

  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);
  private static volatile LogSettings current = new LogSettings(Level.INFO, Format.TEXT);

  public static LogSettings from(Environment environment, Level fallback) {
    return new LogSettings(
        environment.choice("HOLDFAST_LOG_LEVEL", fallback),
        environment.choice("HOLDFAST_LOG_FORMAT", Format.TEXT));
  }

  public void install() {
    current = this;
    // gRPC logs each failed connection, with a stack trace, through java.util.logging.
    if (level != Level.TRACE) {
      LogManager.getLogManager().reset();
    }
  }

  static LogSettings current() {
    return current;
  }

  String line(Instant time, Level severity, String source, String message) {
    String stamp = TIME.format(time);
    return switch (format) {
      case TEXT -> stamp + " " + severity + " " + Text.oneLine(message);
      case JSON ->
          Json.compact(
              Json.object()
                  .with("time", stamp)
                  .with("level", severity.name().toLowerCase(Locale.ROOT))
                  .with("source", source)
                  .with("message", message));
    };
  }
}
