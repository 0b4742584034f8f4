package dev.holdfast.plugin.cli;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.core.Settings;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.tools.Tool;
import java.nio.file.Path;
import java.util.List;

/** What the command line asks for. */
public sealed interface Command {
  /** Print this and exit. */
  record Print(String text) implements Command {}

  /** Serve the kubelet. {@code notes} are about flags that have no effect here. */
  record Serve(
      ConfigSource config,
      FamilyOptions families,
      Settings core,
      Path nriSocket,
      LogSettings log,
      List<String> notes)
      implements Command {
    public NodePaths paths() {
      return core.paths();
    }
  }

  /** Run {@code check} or {@code capture}. */
  record Run(Tool tool) implements Command {}
}
