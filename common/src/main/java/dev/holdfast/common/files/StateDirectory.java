package dev.holdfast.common.files;

import dev.holdfast.common.text.JsonValue;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Opens the files in which one installation stores its state, and retries their failed writes. */
public final class StateDirectory {
  /** The subdirectory that has a directory for each installation but the node's first. */
  public static final String INSTALLATIONS = "releases";

  private final Path shared;
  private final Path path;
  private final List<StateFile> files = new CopyOnWriteArrayList<>();

  /** {@code path} is {@code shared} itself, or a directory under its {@link #INSTALLATIONS}. */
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

  /** What the node's other installations have stored under this name. */
  public List<JsonValue> ofOtherInstallations(String name) throws IOException {
    return ofEveryInstallation(shared).stream()
        .filter(directory -> !directory.equals(path))
        .map(directory -> new StateFile(directory, name).read())
        .toList();
  }

  /** The directory of each installation on the node. */
  public static List<Path> ofEveryInstallation(Path shared) throws IOException {
    Path installations = shared.resolve(INSTALLATIONS);
    return Stream.concat(
            Stream.of(shared),
            Directories.names(installations).stream().map(installations::resolve))
        .toList();
  }
}
