package dev.holdfast.e2e.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.testkit.Unchecked;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Runs a command to its end. */
public record Shell(int status, String out, String err) {
  public static Shell run(Map<String, String> variables, String input, List<String> command) {
    return Unchecked.get(() -> {
      Path errors = Files.createTempFile("holdfast-command", ".err");
      try {
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(errors.toFile());
        builder.environment().putAll(variables);
        Process process = builder.start();
        try (OutputStream in = process.getOutputStream()) {
          in.write(input.getBytes(UTF_8));
        }
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Shell(process.waitFor(), out, Files.readString(errors));
      } finally {
        Files.delete(errors);
      }
    });
  }

  /** Gives the output, and throws if the command fails. */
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
