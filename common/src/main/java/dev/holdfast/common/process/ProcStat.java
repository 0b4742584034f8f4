package dev.holdfast.common.process;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * The fields of a stat file in /proc that tell which process it is, and whether that gets to run.
 *
 * @param startTicks tells the process from another that has the same PID
 */
public record ProcStat(long pid, char state, Duration cpu, long startTicks) {
  // USER_HZ is 100 on every architecture that Holdfast runs on.
  private static final Duration TICK = Duration.ofMillis(10);

  public static Optional<ProcStat> of(long pid) {
    return read(Path.of("/proc/" + pid + "/stat"));
  }

  /** Copies this process's stat file, unless the copy is of a process that still runs. */
  public static void leaveCopy(Path copy) throws IOException {
    if (ofCopied(copy).isEmpty()) {
      Files.createDirectories(requireNonNull(copy.toAbsolutePath().getParent()));
      Files.write(copy, Files.readAllBytes(Path.of("/proc/self/stat")));
    }
  }

  /**
   * The present fields of the process that left this copy, if it still runs in this PID namespace.
   */
  public static Optional<ProcStat> ofCopied(Path copy) {
    return read(copy)
        .flatMap(then ->
            of(then.pid())
                .filter(now -> now.startTicks() == then.startTicks() && now.state() != 'Z'));
  }

  /** Empty if the process has gone, or the file is no stat file. */
  public static Optional<ProcStat> read(Path file) {
    try {
      String text = Files.readString(file, StandardCharsets.ISO_8859_1);
      // The command's name comes before these, and may have spaces and brackets.
      String[] fields = text.substring(text.lastIndexOf(')') + 2).split(" ", -1);
      return Optional.of(
          new ProcStat(
              Long.parseLong(text.substring(0, text.indexOf(' '))),
              fields[0].charAt(0),
              TICK.multipliedBy(Long.parseLong(fields[11]) + Long.parseLong(fields[12])),
              Long.parseLong(fields[19])));
    } catch (IOException | IndexOutOfBoundsException | NumberFormatException e) {
      return Optional.empty();
    }
  }
}
