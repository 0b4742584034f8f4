package dev.holdfast.testkit;

import dev.holdfast.common.files.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** Whole directories. */
public final class Trees {
  private Trees() {}

  /** Does not follow links. */
  public static void delete(Path path) {
    Unchecked.run(() -> {
      if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
        Directories.names(path).forEach(name -> delete(path.resolve(name)));
      }
      Files.deleteIfExists(path);
    });
  }

  /** Unpacks a .tar.gz into a directory, and returns the directory. */
  public static Path unpack(Path archive, Path directory) {
    Unchecked.run(() -> {
      Files.createDirectories(directory);
      if (new ProcessBuilder("tar", "-xzf", archive.toString(), "-C", directory.toString())
              .start()
              .waitFor()
          != 0) {
        throw new IOException("cannot unpack " + archive);
      }
    });
    return directory;
  }
}
