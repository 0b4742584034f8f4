package dev.holdfast.plugin.cli;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.model.NodeIdentity;
import java.nio.file.Path;
import java.util.List;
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
      Path nriSocket,
      boolean handover,
      LogSettings log,
      List<String> notes)
      implements Command {}

  /** Show what would be served. */
  record Check(
      Subject subject,
      Optional<Allocation> allocation,
      List<Expectation> expectations,
      boolean strict,
      Format format)
      implements Command {}

  /** Write an archive of the hardware, to standard output if there is no {@code file}. */
  record Capture(Subject subject, Optional<Path> file) implements Command {}

  /**
   * The config and the node that {@code check} and {@code capture} look at.
   *
   * @param own the node that this pod runs on
   * @param given what the flags say of the node
   */
  record Subject(
      ConfigSource config,
      FamilyOptions families,
      Path hostRoot,
      NodeIdentity own,
      NodeIdentity given) {}

  enum Format {
    SHORT,
    VERBOSE,
    JSON
  }

  /** A value of {@code --expect}. */
  record Expectation(String resource, int count) {}

  /** The value of {@code --allocate}. */
  record Allocation(String resource, List<String> ids) {}
}
