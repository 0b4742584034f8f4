package dev.holdfast.plugin.tools;

import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.capture.Capture;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostMounts;
import dev.holdfast.plugin.host.HostView;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Runs {@code capture}. */
final class Capturer {
  private Capturer() {}

  /** Returns the exit status, which is 1 if the capture lacks something. */
  static int run(Tool.Capture command, PrintStream out, PrintStream err) throws UsageException {
    return Survey.run(
        command.subject(),
        survey -> {
          HostFiles files = survey.host().files();
          List<String> failures = capture(survey, command.file(), out);
          HostMounts.missing(files).ifPresent(why -> err.println("warning: " + Text.oneLine(why)));
          failures.forEach(failure -> err.println("error: " + Text.oneLine(failure)));
          return failures.isEmpty() && HostMounts.hasSys(files) ? 0 : 1;
        });
  }

  private static List<String> capture(Survey survey, Optional<Path> file, PrintStream out) {
    HostView host = survey.host().startScan();
    List<String> named =
        survey.config().everyPool().stream()
            .flatMap(pool -> pool.namedPaths(host).stream())
            .toList();
    try (OutputStream target =
        new BufferedOutputStream(file.isPresent() ? Files.newOutputStream(file.get()) : out)) {
      Capture.write(host, named, survey.node(), target);
    } catch (IOException e) {
      return List.of(
          "cannot write the capture ("
              + Text.cause(e)
              + "); give --output another path, or leave it out and redirect the output");
    }
    List<String> failures = new ArrayList<>(host.failedReads());
    if (out.checkError()) {
      failures.add("standard output did not take the whole capture");
    }
    return failures;
  }
}
