package dev.holdfast.common.time;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as Kubernetes users write them, and the back-off that every retry uses. */
public final class Durations {
  private static final Pattern PART = Pattern.compile("([0-9]{1,6}(?:\\.[0-9]{1,6})?)(ms|s|m|h)");

  private Durations() {}

  /** Reads {@code 500ms}, {@code 1.5s}, {@code 1m30s} and the like. */
  public static Optional<Duration> parse(String text) {
    Matcher part = PART.matcher(text);
    double millis = 0;
    int at = 0;
    while (part.region(at, text.length()).lookingAt()) {
      millis +=
          Double.parseDouble(part.group(1))
              * switch (part.group(2)) {
                case "ms" -> 1;
                case "s" -> 1_000;
                case "m" -> 60_000;
                default -> 3_600_000;
              };
      at = part.end();
    }
    return at > 0 && at == text.length()
        ? Optional.of(Duration.ofMillis(Math.round(millis)))
        : Optional.empty();
  }

  public static String format(Duration duration) {
    long millis = duration.toMillis();
    if (millis % 1000 != 0 && millis < 10_000) {
      return millis + "ms";
    }
    long seconds = duration.toSeconds();
    if (seconds == 0 || seconds % 60 != 0) {
      return seconds + "s";
    }
    return seconds % 3600 == 0 ? seconds / 3600 + "h" : seconds / 60 + "m";
  }

  /** {@code first}, doubled for each earlier failure, up to {@code max}. */
  public static Duration backOff(Duration first, int failures, Duration max) {
    return min(first.multipliedBy(1L << Math.min(failures, 20)), max);
  }

  public static Duration min(Duration a, Duration b) {
    return a.compareTo(b) <= 0 ? a : b;
  }

  public static Duration max(Duration a, Duration b) {
    return a.compareTo(b) >= 0 ? a : b;
  }

  public static boolean elapsed(Instant since, Duration duration, Instant now) {
    return !now.isBefore(since.plus(duration));
  }
}
