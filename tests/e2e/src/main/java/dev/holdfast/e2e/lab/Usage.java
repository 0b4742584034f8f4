package dev.holdfast.e2e.lab;

import dev.holdfast.common.files.Directories;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a process uses, from /proc. Memory is in MiB. */
public record Usage(
    double pss, double rss, double peakRss, int threads, int descriptors, long cpuNanos) {
  public static Usage of(ProcessHandle process) {
    Path proc = Path.of("/proc/" + process.pid());
    return Unchecked.get(() -> {
      String rollup = Files.readString(proc.resolve("smaps_rollup"));
      List<String> threads = Directories.names(proc.resolve("task"));
      long cpu = 0;
      for (String thread : threads) {
        Path stat = proc.resolve("task/" + thread + "/schedstat");
        cpu += Files.exists(stat) ? Long.parseLong(Files.readString(stat).split(" ", 2)[0]) : 0;
      }
      return new Usage(
          mebibytes(rollup, "Pss"),
          mebibytes(rollup, "Rss"),
          mebibytes(Files.readString(proc.resolve("status")), "VmHWM"),
          threads.size(),
          Directories.names(proc.resolve("fd")).size(),
          cpu);
    });
  }

  /** To within 10 ms. For a container, this is before its runtime has set it up. */
  public static Instant started(ProcessHandle process) {
    return Unchecked.get(() -> {
      String stat = Files.readString(Path.of("/proc/" + process.pid() + "/stat"));
      long startMillis =
          10 * Long.parseLong(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[19]);
      double uptime =
          Double.parseDouble(Files.readString(Path.of("/proc/uptime")).split(" ", 2)[0]);
      return Instant.now().minusMillis(Math.round(uptime * 1000) - startMillis);
    });
  }

  private static double mebibytes(String text, String key) {
    Matcher line = Pattern.compile("(?m)^" + key + ":\\s+(\\d+) kB").matcher(text);
    if (!line.find()) {
      throw new IllegalStateException("no " + key + " in " + text);
    }
    return Long.parseLong(line.group(1)) / 1024.0;
  }
}
