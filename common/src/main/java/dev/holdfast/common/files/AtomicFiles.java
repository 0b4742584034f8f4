package dev.holdfast.common.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.ThreadLocalRandom;

/** Replaces files so that neither a reader nor a crash sees half of one. */
public final class AtomicFiles {
  private AtomicFiles() {}

  /** With {@code durable}, the content reaches the disk before the name points at it. */
  public static void replace(Path file, String content, String permissions, boolean durable)
      throws IOException {
    Path directory = Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
    Path temporary =
        directory.resolve(
            ".holdfast-" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".tmp");
    try {
      try (FileChannel out =
          FileChannel.open(temporary, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
        Channels.newOutputStream(out).write(content.getBytes(UTF_8));
        if (durable) {
          out.force(false);
        }
      }
      Files.setPosixFilePermissions(temporary, PosixFilePermissions.fromString(permissions));
      Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }
}
