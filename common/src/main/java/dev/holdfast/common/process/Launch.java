package dev.holdfast.common.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import org.slf4j.LoggerFactory;

/** The start-up steps that both programs share. */
public final class Launch {
  private static final int CRASHED = 70;

  private Launch() {}

  /** The user's arguments. The image's launcher is a #! line, which adds its own path. */
  public static List<String> arguments(String[] raw) {
    int skip = raw.length >= 2 && raw[0].equals("--launcher") ? 2 : 0;
    return List.of(raw).subList(skip, raw.length);
  }

  /** A process that has lost a thread would look alive and do nothing, so it ends instead. */
  public static void haltOnUncaughtException() {
    Thread.setDefaultUncaughtExceptionHandler((thread, bug) -> {
      try {
        LoggerFactory.getLogger(Launch.class)
            .error("Exiting after a bug in thread " + thread.getName(), bug);
      } finally {
        Runtime.getRuntime().halt(CRASHED);
      }
    });
  }

  /** What --version prints. The launchers that scripts/build makes give the commit. */
  public static String versionLine(String program) {
    String commit = System.getProperty("holdfast.commit", "");
    return program + " " + version() + (commit.isEmpty() ? "" : " (commit " + commit + ")");
  }

  public static String version() {
    try (InputStream in = requireNonNull(Launch.class.getResourceAsStream("version"))) {
      return new String(in.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
