package dev.holdfast.plugin.cli;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.family.FamilyOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the command line asks for. */
public sealed interface Command {
  /** Print this and exit. */
  record Print(String text) implements Command {}

  /** Serve the kubelet. {@code notes} are about flags that have no effect here. */
  record Serve(
      ConfigSource config,
      FamilyOptions families,
      NodePaths paths,
      Path podResourcesSocket,
      boolean handover,
      LogSettings log,
      List<String> notes)
      implements Command {}

  /** Show what would be served. */
  record Check(
      ConfigSource config,
      FamilyOptions families,
      Path hostRoot,
      Optional<Map<String, String>> labels,
      Optional<Allocation> allocation,
      boolean json)
      implements Command {}

  /** The value of {@code --allocate}. */
  record Allocation(String resource, List<String> ids) {}
}
