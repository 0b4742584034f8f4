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

/** Reads what is in a directory, and whether a file has changed. */
public final class Directories {
  private Directories() {}

  /** Whether this is a mount of a directory that has since been deleted on the host. */
  public static boolean isDeletedMount(Path directory) {
    try {
      return Files.getAttribute(directory, "unix:nlink").equals(0);
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * A value that changes when the file is modified or replaced. The inode number alone would not
   * do, because it is reused at once.
   */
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

  /** The names in a directory, sorted; none if it does not exist. */
  public static List<String> names(Path directory) throws IOException {
    // java.io.File answers "absent" without an exception, which is the common case in sysfs.
    String[] names = directory.toFile().list();
    if (names != null) {
      Arrays.sort(names);
      return List.of(names);
    }
    if (Files.isDirectory(directory)) {
      throw new AccessDeniedException(directory.toString());
    }
    return List.of();
  }
}
