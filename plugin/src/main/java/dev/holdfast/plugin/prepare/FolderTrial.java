package dev.holdfast.plugin.prepare;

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

/** Finds out whether a file can be written in a folder, before a pod depends on it. */
final class FolderTrial {
  private static final Logger LOG = LoggerFactory.getLogger(FolderTrial.class);
  private static final Duration VALID = Duration.ofSeconds(15);
  private static final Set<PosixFilePermission> OWNER =
      PosixFilePermissions.fromString("rwx------");

  private final InstantSource clock;
  private final Map<Path, Instant> passed = new HashMap<>();

  FolderTrial(InstantSource clock) {
    this.clock = clock;
  }

  Optional<String> failure(Path folder) {
    Instant last = passed.get(folder);
    if (last != null
        && !Durations.elapsed(last, VALID, clock.instant())
        && Files.isWritable(folder)) {
      return Optional.empty();
    }
    passed.remove(folder);
    try {
      openToOwner(Files.createDirectories(folder));
      // No reader takes this name, and the other pod of an upgrade may use it too.
      Path trial = folder.resolve(".holdfast-trial.tmp");
      AtomicFiles.replace(trial, "\n", "rw-------", /* durable= */ false);
      Files.deleteIfExists(trial);
      passed.put(folder, clock.instant());
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(
          "cannot write in "
              + folder
              + " ("
              + Text.cause(e).replaceAll("/\\.holdfast-\\w+\\.tmp", "")
              + "); mount the host's folder read-write there, let root own it, and give it room");
    }
  }

  /**
   * The replaced SR-IOV plugin makes its folder with mode 000, which only a privileged root can
   * use.
   */
  private static void openToOwner(Path folder) throws IOException {
    Set<PosixFilePermission> mode = new HashSet<>(Files.getPosixFilePermissions(folder));
    if (mode.addAll(OWNER) && !Files.isWritable(folder)) {
      Files.setPosixFilePermissions(folder, mode);
      LOG.info("Gave {} its owner's permissions, which it lacked", folder);
    }
  }
}
