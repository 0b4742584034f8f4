package dev.holdfast.testkit;

import dev.holdfast.common.files.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** Whole folders. */
public final class Trees {
  private Trees() {}

  /** Does not follow links. */
  public static void delete(Path path) {
    Unchecked.run(() -> {
      if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
        Folders.names(path).forEach(name -> delete(path.resolve(name)));
      }
      Files.deleteIfExists(path);
    });
  }

  /** Unpacks a .tar.gz into a folder, and gives the folder. */
  public static Path unpack(Path archive, Path folder) {
    Unchecked.run(() -> {
      Files.createDirectories(folder);
      if (new ProcessBuilder("tar", "-xzf", archive.toString(), "-C", folder.toString())
              .start()
              .waitFor()
          != 0) {
        throw new IOException("cannot unpack " + archive);
      }
    });
    return folder;
  }
}
