package dev.holdfast.e2e.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Imitates a cgroup's CPU weight. The lab has no cgroups, but each container and unit is a session,
 * and the kernel shares the CPU out between sessions likewise.
 */
public final class CpuWeight {
  private static final double PER_NICE_LEVEL = 1.25;

  private CpuWeight() {}

  /** Gives the process's session this many times the weight of any other, from 0.015 to 87. */
  public static void set(ProcessHandle process, double factor) throws IOException {
    Files.writeString(
        Path.of("/proc/" + process.pid() + "/autogroup"), String.valueOf(nice(factor)));
  }

  static int nice(double factor) {
    return Math.clamp(Math.round(-Math.log(factor) / Math.log(PER_NICE_LEVEL)), -20, 19);
  }
}
