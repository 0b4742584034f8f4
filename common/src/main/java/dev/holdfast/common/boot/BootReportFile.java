package dev.holdfast.common.boot;

import dev.holdfast.common.files.Directories;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Gives the latest {@link BootReport}, and reads it only when it has changed. For one thread at a
 * time.
 */
public final class BootReportFile {
  private final Path pluginDir;
  private Optional<String> identity = Optional.empty();
  private Optional<BootReport> report = Optional.empty();

  public BootReportFile(Path pluginDir) {
    this.pluginDir = pluginDir;
  }

  public Optional<BootReport> latest() {
    Path file = BootReport.directory(pluginDir).resolve(BootReport.FILE);
    // On most nodes there is none, and java.io.File says so without an exception.
    if (file.toFile().exists() && !Directories.identity(file).equals(identity)) {
      identity = Directories.identity(file);
      report = BootReport.read(pluginDir);
    }
    return report;
  }

  public boolean isRunning() {
    return BootReport.isRunning(pluginDir);
  }
}
