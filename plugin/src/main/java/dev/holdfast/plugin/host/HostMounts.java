package dev.holdfast.plugin.host;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks that the host's /sys and /dev are mounted, so that an empty pool is explained. */
public final class HostMounts {
  private HostMounts() {}

  /** A runtime makes an empty directory for a misspelt hostPath, so this checks for content. */
  public static Optional<String> missing(Path hostRoot) {
    Path sys = hostRoot.resolve("sys");
    if (Stream.of("class", "bus", "devices")
        .noneMatch(name -> Files.isDirectory(sys.resolve(name)))) {
      return Optional.of(advice("/sys", sys) + " (the chart's host.sysDir)");
    }
    Path dev = hostRoot.resolve("dev");
    String[] nodes = dev.toFile().list();
    return nodes == null || nodes.length == 0 ? Optional.of(advice("/dev", dev)) : Optional.empty();
  }

  private static String advice(String hostPath, Path mount) {
    return "the host's "
        + hostPath
        + " is not at "
        + mount
        + ", so its devices cannot be found; set HOLDFAST_HOST_ROOT, or mount it there";
  }
}
