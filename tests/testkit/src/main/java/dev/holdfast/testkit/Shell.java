package dev.holdfast.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Runs a command to its end. */
public record Shell(int status, String out, String err) {
  private static final Duration LIMIT = Duration.ofMinutes(5);

  /** The output goes to files, because a test's timeout cannot interrupt a read from a pipe. */
  public static Shell run(Map<String, String> variables, String input, List<String> command) {
    return Unchecked.get(() -> {
      Path out = Files.createTempFile("holdfast-command", ".out");
      Path err = Files.createTempFile("holdfast-command", ".err");
      try {
        ProcessBuilder builder =
            new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
        builder.environment().putAll(variables);
        Process process = builder.start();
        try (OutputStream in = process.getOutputStream()) {
          in.write(input.getBytes(UTF_8));
        }
        if (!process.waitFor(LIMIT)) {
          process.descendants().forEach(ProcessHandle::destroyForcibly);
          process.destroyForcibly();
          throw new IllegalStateException(command + " did not end within " + LIMIT);
        }
        return new Shell(process.exitValue(), text(out), text(err));
      } finally {
        Files.delete(out);
        Files.delete(err);
      }
    });
  }

  private static String text(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }

  /** Returns the output, and throws if the command fails. */
  @CanIgnoreReturnValue
  public static String must(String... command) {
    return run(Map.of(), "", List.of(command)).orThrow();
  }

  @CanIgnoreReturnValue
  public String orThrow() {
    if (status != 0) {
      throw new IllegalStateException("a command failed with status " + status + ": " + err + out);
    }
    return out;
  }
}
