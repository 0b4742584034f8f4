package dev.holdfast.common.boot;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the ID that the kernel makes anew at each boot. A container sees the host's. */
public final class BootId {
  private BootId() {}

  public static String read() throws IOException {
    return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
  }
}
