package dev.holdfast.common.files;

import dev.holdfast.common.text.JsonValue;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Opens the files in which one release stores its state, and retries their failed writes. */
public final class StateDirectory {
  /** The subdirectory that has a directory for each release but the node's first. */
  public static final String RELEASES = "releases";

  private final Path shared;
  private final Path path;
  private final List<StateFile> files = new CopyOnWriteArrayList<>();

  /** {@code path} is {@code shared} itself, or a directory under its {@link #RELEASES}. */
  public StateDirectory(Path shared, Path path) {
    this.shared = shared;
    this.path = path;
  }

  public StateDirectory(Path path) {
    this(path, path);
  }

  public Path path() {
    return path;
  }

  public Storage open(String name) {
    StateFile file = new StateFile(path, name);
    files.add(file);
    return file;
  }

  /** Retries every failed write. Returns the reason for the first that fails again. */
  public Optional<String> flush() {
    return files.stream().map(StateFile::flush).toList().stream()
        .flatMap(Optional::stream)
        .findFirst();
  }

  /** What the node's other releases have stored under this name. */
  public List<JsonValue> ofOtherReleases(String name) throws IOException {
    return ofEveryRelease(shared).stream()
        .filter(directory -> !directory.equals(path))
        .map(directory -> new StateFile(directory, name).read())
        .toList();
  }

  /** The directory of each release on the node. */
  public static List<Path> ofEveryRelease(Path shared) throws IOException {
    Path releases = shared.resolve(RELEASES);
    return Stream.concat(
            Stream.of(shared), Directories.names(releases).stream().map(releases::resolve))
        .toList();
  }
}
