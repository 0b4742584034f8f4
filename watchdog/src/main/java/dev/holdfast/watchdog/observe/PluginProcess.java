package dev.holdfast.watchdog.observe;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.ProcStat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** Finds the plugin's process by the copy of its stat file. That needs a shared PID namespace. */
public record PluginProcess(NodePaths paths) {

  Optional<ProcessSample> sample() {
    return find()
        .map(process ->
            new ProcessSample(process.pid(), hasRunnableThread(process.pid()), process.cpu()));
  }

  /** Returns whether SIGKILL was sent. */
  public boolean kill() {
    return find()
        .flatMap(process -> ProcessHandle.of(process.pid()))
        .map(ProcessHandle::destroyForcibly)
        .orElse(false);
  }

  private Optional<ProcStat> find() {
    return ProcStat.ofCopied(paths.pluginStat());
  }

  private static boolean hasRunnableThread(long pid) {
    Path tasks = Path.of("/proc/" + pid + "/task");
    try {
      return Directories.names(tasks).stream()
          .flatMap(task -> ProcStat.read(tasks.resolve(task + "/stat")).stream())
          .anyMatch(thread -> thread.state() == 'R');
    } catch (IOException e) {
      return false;
    }
  }
}
