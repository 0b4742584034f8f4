package dev.holdfast.plugin.host;

import java.util.Optional;
import java.util.stream.Stream;

/** Checks that the host's /sys and /dev are mounted, so that an empty pool is explained. */
public final class HostMounts {
  private HostMounts() {}

  /** A runtime makes an empty directory for a misspelt hostPath, so this checks for content. */
  public static Optional<String> missing(HostFiles files) {
    if (!hasSys(files)) {
      return Optional.of(advice("/sys", files) + " (the chart's host.sysDir)");
    }
    String[] nodes = files.resolve("/dev").toFile().list();
    return nodes == null || nodes.length == 0
        ? Optional.of(advice("/dev", files))
        : Optional.empty();
  }

  public static boolean hasSys(HostFiles files) {
    return Stream.of("/sys/class", "/sys/bus", "/sys/devices").anyMatch(files::isDirectory);
  }

  private static String advice(String hostPath, HostFiles files) {
    return "the host's "
        + hostPath
        + " is not at "
        + files.mountOf(hostPath)
        + ", so its devices cannot be found; set HOLDFAST_HOST_ROOT, or mount it there";
  }
}
