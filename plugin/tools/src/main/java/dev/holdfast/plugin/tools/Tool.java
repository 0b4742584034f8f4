package dev.holdfast.plugin.tools;

import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.plugin.capture.NodeIdentity;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.family.FamilyOptions;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A command that looks at a node and ends. */
public sealed interface Tool {
  /** Returns the exit status. */
  int run(PrintStream out, PrintStream err) throws UsageException;

  /** Shows what would be served. */
  record Check(
      Subject subject,
      Optional<Allocation> allocation,
      List<Expectation> expectations,
      boolean strict,
      Format format)
      implements Tool {
    @Override
    public int run(PrintStream out, PrintStream err) throws UsageException {
      return Checker.run(this, out);
    }
  }

  /** Writes an archive of the hardware, to standard output if there is no {@code file}. */
  record Capture(Subject subject, Optional<Path> file) implements Tool {
    @Override
    public int run(PrintStream out, PrintStream err) throws UsageException {
      return Capturer.run(this, out, err);
    }
  }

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

  /** A value of {@code --expect}. It counts healthy devices, or a shared pool's adapters. */
  record Expectation(String resource, int count, boolean ofAdapters) {}

  /** The value of {@code --allocate}. */
  record Allocation(String resource, List<String> ids) {}
}
