package dev.holdfast.plugin.node;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out whether a file can be written in a directory, before a pod depends on it. */
final class WriteCheck {
  private static final Logger LOG = LoggerFactory.getLogger(WriteCheck.class);
  private static final Duration VALID_FOR = Duration.ofSeconds(15);
  private static final Set<PosixFilePermission> OWNER =
      PosixFilePermissions.fromString("rwx------");

  private final InstantSource clock;
  private final Map<Path, Instant> passed = new HashMap<>();

  WriteCheck(InstantSource clock) {
    this.clock = clock;
  }

  /** Writes a test file, unless one was written recently. Returns why that failed. */
  Optional<String> run(Path directory) {
    Instant last = passed.get(directory);
    if (last != null
        && !Durations.elapsed(last, VALID_FOR, clock.instant())
        && Files.isWritable(directory)) {
      return Optional.empty();
    }
    passed.remove(directory);
    try {
      openToOwner(Files.createDirectories(directory));
      // No reader picks up a file of this name. The other pod of an upgrade may write it too.
      Path testFile = directory.resolve(".holdfast-trial.tmp");
      AtomicFiles.replace(testFile, "\n", "rw-------", /* durable= */ false);
      Files.deleteIfExists(testFile);
      passed.put(directory, clock.instant());
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(
          "cannot write in "
              + directory
              + " ("
              + Text.cause(e).replaceAll("/\\.holdfast-\\w+\\.tmp", "")
              + "); mount the host's directory read-write there, let root own it, and give it"
              + " room");
    }
  }

  /**
   * The replaced SR-IOV plugin makes its directory with mode 000, which only a privileged root can
   * use.
   */
  private static void openToOwner(Path directory) throws IOException {
    Set<PosixFilePermission> mode = new HashSet<>(Files.getPosixFilePermissions(directory));
    if (mode.addAll(OWNER) && !Files.isWritable(directory)) {
      Files.setPosixFilePermissions(directory, mode);
      LOG.info("Gave {} its owner's permissions, which it lacked", directory);
    }
  }
}
