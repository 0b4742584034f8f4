package dev.holdfast.common.files;

import dev.holdfast.common.text.JsonValue;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** One release's stored files, as one process uses them. */
public final class StateDirectory {
  /** The directories of all releases but the first, under the directory that they share. */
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

  /** Repeats every write that has failed, and says why the first of them still does. */
  public Optional<String> flush() {
    return files.stream().map(StateFile::flush).toList().stream()
        .flatMap(Optional::stream)
        .findFirst();
  }

  /** What the node's other releases have stored under this name. */
  public List<JsonValue> ofOtherReleases(String name) throws IOException {
    Path releases = shared.resolve(RELEASES);
    return Stream.concat(
            Stream.of(shared), Directories.names(releases).stream().map(releases::resolve))
        .filter(directory -> !directory.equals(path))
        .map(directory -> new StateFile(directory, name).read())
        .toList();
  }
}
