package dev.holdfast.common.files;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Questions about folders and the sockets in them. */
public final class Folders {
  private Folders() {}

  /** Whether this is a mount of a folder that has since been deleted on the host. */
  public static boolean isDeletedMount(Path folder) {
    try {
      return Files.getAttribute(folder, "unix:nlink").equals(0);
    } catch (IOException e) {
      return false;
    }
  }

  /** Tells a file from an earlier one of the same name. Inode numbers alone are reused at once. */
  public static Optional<String> identity(Path file) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return Optional.of(
          attributes.fileKey()
              + "@"
              + attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS)
              + "+"
              + attributes.size());
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /** The names in a folder, sorted; none if it does not exist. */
  public static List<String> names(Path folder) throws IOException {
    // java.io.File answers "absent" without an exception, which is the common case in sysfs.
    String[] names = folder.toFile().list();
    if (names != null) {
      Arrays.sort(names);
      return List.of(names);
    }
    if (Files.isDirectory(folder)) {
      throw new AccessDeniedException(folder.toString());
    }
    return List.of();
  }
}
