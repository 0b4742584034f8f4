package dev.holdfast.plugin.discovery;

import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.syntax.Limits;
import java.util.Optional;

/** Adds up a node's pools, against the limits that keep the plugin within its heap. */
record NodeSize(int devices, int listed, int hostPaths) {
  static final NodeSize NONE = new NodeSize(0, 0, 0);

  NodeSize plus(Pool pool) {
    int size = pool.devices().size();
    boolean isListed = pool.devices() instanceof Devices.Listed;
    return new NodeSize(
        devices + size,
        listed + (isListed ? size : 0),
        hostPaths + (isListed ? hostPaths(pool) : 0));
  }

  private static int hostPaths(Pool pool) {
    return pool.grants().stream()
        .filter(grant -> grant.kind().borrowsFunction())
        .mapToInt(grant -> grant.hardware().size())
        .sum();
  }

  /** Says which limit is passed, if one is, and what to do. */
  Optional<String> excess() {
    if (devices > Limits.DEVICES) {
      return past(Limits.DEVICES, "devices; lower rdmaHcaMax or count, or share fewer cpus");
    }
    if (listed > Limits.LISTED_DEVICES) {
      return past(Limits.LISTED_DEVICES, "generic devices, VFs and exclusive CPUs; lower count");
    }
    return hostPaths > Limits.HOST_PATHS
        ? past(Limits.HOST_PATHS, "host paths behind its devices; narrow the paths")
        : Optional.empty();
  }

  private static Optional<String> past(int limit, String whatAndAdvice) {
    return Optional.of("the node would have more than " + limit + " " + whatAndAdvice);
  }
}
