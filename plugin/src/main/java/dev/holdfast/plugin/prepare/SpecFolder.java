package dev.holdfast.plugin.prepare;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.files.Folders;
import dev.holdfast.common.files.StateFolder;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.log.Outage;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.cdi.SpecFiles;
import dev.holdfast.plugin.pool.NodeFile;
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
 * Keeps our specs in the CDI folder equal to what the pools ask for. They outlast the process,
 * because a runtime reads them again whenever a container restarts.
 */
final class SpecFolder {
  private static final Logger LOG = LoggerFactory.getLogger(SpecFolder.class);

  // The names of this release's specs, which the node's other releases must leave alone.
  private static final String STORED = "cdi.json";

  private final Path folder;
  private final StateFolder state;
  private final Storage names;
  private final Outage outage = new Outage(LOG);
  private Map<Path, NodeFile> inPlace = Map.of();
  private @Nullable String folderIdentity;

  private Optional<String> failure = Optional.empty();

  SpecFolder(Path folder, StateFolder state) {
    this.folder = folder;
    this.state = state;
    this.names = state.open(STORED);
  }

  Optional<String> failure() {
    return failure;
  }

  void keep(Map<Path, NodeFile> wanted) {
    // Adding, replacing or deleting a file changes the folder, so one look covers them all.
    if (wanted.equals(inPlace) && identity().equals(folderIdentity)) {
      return;
    }
    names.write(
        wanted.keySet().stream().map(path -> String.valueOf(path.getFileName())).sorted().toList());
    List<String> failures = new ArrayList<>();
    // Stale ones go first: a device that two specs define cannot be resolved.
    attempt(() -> deleteStale(wanted.keySet()), failures);
    wanted.values().forEach(file -> attempt(() -> writeIfDifferent(file), failures));
    inPlace = wanted;
    failure =
        failures.stream()
            .findFirst()
            .map(why -> why + "; mount the host's CDI folder read-write at " + folder);
    if (failures.isEmpty()) {
      folderIdentity = identity();
      outage.recovered("The CDI specs in " + folder + " are up to date again");
    } else {
      folderIdentity = null;
      outage.failed(
          "Cannot update the CDI specs ("
              + failures.getFirst()
              + "), so containers that need them will not start; mount the host's CDI folder"
              + " read-write at "
              + folder);
    }
  }

  private String identity() {
    return Folders.identity(folder).orElse("absent");
  }

  private void deleteStale(Set<Path> wanted) throws IOException {
    List<String> others =
        state.ofOtherReleases(STORED).stream()
            .flatMap(list -> list.items().stream())
            .map(JsonValue::text)
            .toList();
    for (String name : Folders.names(folder)) {
      if (SpecFiles.isOurs(name)
          && !others.contains(name)
          && !wanted.contains(folder.resolve(name))) {
        Files.deleteIfExists(folder.resolve(name));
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
