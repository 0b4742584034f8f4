package dev.holdfast.plugin.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.family.CdiSpecNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps our specs in the CDI directory equal to what the pools ask for. They outlast the process,
 * because a runtime reads them again whenever a container restarts.
 */
final class CdiSpecDirectory {
  private static final Logger LOG = LoggerFactory.getLogger(CdiSpecDirectory.class);

  // The names of this installation's specs, which the node's other installations must leave alone.
  private static final String STORED = "cdi.json";

  private final Path directory;
  private final StateDirectory state;
  private final Storage names;
  private final FailureLog failureLog = new FailureLog(LOG);
  private Map<Path, NodeFile> written = Map.of();
  private @Nullable String directoryIdentity;

  private Optional<String> failure = Optional.empty();

  CdiSpecDirectory(Path directory, StateDirectory state) {
    this.directory = directory;
    this.state = state;
    this.names = state.open(STORED);
  }

  Optional<String> failure() {
    return failure;
  }

  void reconcile(Map<Path, NodeFile> wanted) {
    // Adding, replacing or deleting a file changes the directory, so one stat covers them all.
    if (wanted.equals(written) && identity().equals(directoryIdentity)) {
      return;
    }
    names.write(
        wanted.keySet().stream().map(path -> String.valueOf(path.getFileName())).sorted().toList());
    List<String> failures = new ArrayList<>();
    // Stale ones go first: a device that two specs define cannot be resolved.
    attempt(() -> deleteStale(wanted.keySet()), failures);
    wanted.values().forEach(file -> attempt(() -> writeIfDifferent(file), failures));
    written = wanted;
    failure =
        failures.stream()
            .findFirst()
            .map(why -> why + "; mount the host's CDI directory read-write at " + directory);
    if (failures.isEmpty()) {
      directoryIdentity = identity();
      failureLog.recovered("The CDI specs in " + directory + " are up to date again");
    } else {
      directoryIdentity = null;
      failureLog.failed(
          "Cannot update the CDI specs ("
              + failures.getFirst()
              + "), so containers that need them will not start; mount the host's CDI directory"
              + " read-write at "
              + directory);
    }
  }

  private String identity() {
    return Directories.identity(directory).orElse("absent");
  }

  private void deleteStale(Set<Path> wanted) throws IOException {
    List<String> others =
        state.ofOtherInstallations(STORED).stream()
            .flatMap(list -> list.items().stream())
            .map(JsonValue::text)
            .toList();
    for (String name : Directories.names(directory)) {
      if (CdiSpecNames.isOurs(name)
          && !others.contains(name)
          && !wanted.contains(directory.resolve(name))) {
        Files.deleteIfExists(directory.resolve(name));
      }
    }
  }

  /** Each write makes the runtime read every spec on the node again. */
  private static void writeIfDifferent(NodeFile file) throws IOException {
    if (!Files.isRegularFile(file.path())
        || !Arrays.equals(Files.readAllBytes(file.path()), file.content().getBytes(UTF_8))) {
      file.write();
    }
  }

  private interface Step {
    void run() throws IOException;
  }

  private static void attempt(Step step, List<String> failures) {
    try {
      step.run();
    } catch (IOException | RuntimeException e) {
      failures.add(Text.cause(e));
    }
  }
}
