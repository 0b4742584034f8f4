package dev.holdfast.plugin.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.files.Directories;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Reads the host's files by their paths on the host. A missing file reads as empty.
 *
 * @param mountPoint the root as messages name it; for a capture, the one that it was taken from
 */
public record HostFiles(Path root, Path mountPoint) {
  private static final int MAX_BYTES = 1 << 20;

  public HostFiles(Path root) {
    this(root, root);
  }

  /** Where the operator must mount this path of the host. */
  public Path mountOf(String hostPath) {
    return Path.of(mountPoint.toString(), hostPath);
  }

  public Path resolve(String hostPath) {
    return Path.of(root.toString(), hostPath);
  }

  public boolean exists(String hostPath) {
    return Files.exists(resolve(hostPath));
  }

  public boolean isDirectory(String hostPath) {
    return Files.isDirectory(resolve(hostPath));
  }

  /** The sorted names in a directory. */
  public List<String> names(String hostPath) throws IOException {
    return Directories.names(resolve(hostPath));
  }

  /**
   * The names of the directories that contain the path once its links are resolved, nearest first.
   */
  public List<String> realParents(String hostPath) throws IOException {
    List<String> names = new ArrayList<>();
    if (exists(hostPath)) {
      resolve(hostPath).toRealPath().forEach(name -> names.add(name.toString()));
      names.removeLast();
    }
    return names.reversed();
  }

  /** The last element of a link's target. */
  public Optional<String> linkName(String hostPath) throws IOException {
    Path link = resolve(hostPath);
    return Files.isSymbolicLink(link)
        ? Optional.ofNullable(Files.readSymbolicLink(link).getFileName()).map(Path::toString)
        : Optional.empty();
  }

  /**
   * A file's content without surrounding space. This can block, so call it only from a {@link
   * HostRead}.
   */
  public Optional<String> text(String hostPath) throws IOException {
    Path file = resolve(hostPath);
    if (!Files.exists(file)) {
      return Optional.empty();
    }
    try (InputStream in = new FileInputStream(file.toFile())) {
      return Optional.of(new String(in.readNBytes(MAX_BYTES), UTF_8).strip());
    } catch (FileNotFoundException e) {
      if (Files.exists(file)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /**
   * For attributes that the kernel refuses in some states, such as carrier on a link that is down.
   */
  public Optional<String> textIfReadable(String hostPath) {
    try {
      return text(hostPath);
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /** Empty also for a negative number, which is how sysfs says "none". */
  public OptionalInt number(String hostPath) {
    Optional<String> text =
        textIfReadable(hostPath)
            .filter(digits ->
                !digits.isEmpty()
                    && digits.length() < 10
                    && digits.chars().allMatch(c -> c >= '0' && c <= '9'));
    return text.isPresent() ? OptionalInt.of(Integer.parseInt(text.get())) : OptionalInt.empty();
  }
}
