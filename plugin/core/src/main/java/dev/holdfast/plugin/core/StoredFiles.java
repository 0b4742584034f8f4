package dev.holdfast.plugin.core;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.plugin.core.control.NodeChecks;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The node's real files. */
record StoredFiles(StateDirectory state, Path kubeletSocket) implements NodeChecks.NodeFiles {
  @Override
  public Storage open(String name) {
    return state.open(name);
  }

  @Override
  public Optional<String> flush() {
    return state.flush();
  }

  @Override
  public Optional<Path> missingKubeletSocket() {
    return Optional.of(kubeletSocket).filter(Files::notExists);
  }
}
