package dev.holdfast.plugin.pinning;

import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.family.Preparation;
import dev.holdfast.plugin.family.cpu.GrantedCpus;
import dev.holdfast.plugin.nri.CpuSettings;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The node's pools as of the last scan, and the rule for what each container runs on.
 *
 * @param defaultCpus empty if the config has no default pool
 * @param shared the shared pool as it is now, which may differ from what a container was told
 */
record CpuLayout(CpuList online, Optional<CpuList> defaultCpus, CpuList shared) {
  private static final long DEFAULT_PERIOD = 100_000;
  // The kernel refuses a smaller one.
  private static final long MIN_QUOTA = 1000;
  private static final long MAX_PERIOD = 1_000_000;

  /** Returns nothing on a node without a CPU-pool file. */
  static Optional<CpuLayout> of(Snapshot snapshot) {
    CpuList shared =
        preparations(snapshot.pools(), Preparation.SharedCpus.class)
            .map(pool -> CpuList.parse(pool.cpus()))
            .findFirst()
            .orElse(CpuList.NONE);
    return preparations(snapshot.unadvertised(), Preparation.DefaultCpus.class)
        .findFirst()
        .map(pool ->
            new CpuLayout(
                CpuList.parse(pool.online()),
                Optional.of(CpuList.parse(pool.cpus())).filter(_ -> pool.configured()),
                shared));
  }

  /**
   * The container's cpuset, or none to leave it alone. A CPU that does not exist would fail its
   * start.
   */
  CpuList cpusOf(GrantedCpus granted) {
    // If the config no longer has a shared pool, its former CPUs may be exclusive now, so the
    // container moves to the default pool.
    CpuList pool = shared.isEmpty() ? defaultCpus.orElse(granted.shared()) : shared;
    CpuList sharedNow = granted.shared().isEmpty() ? CpuList.NONE : pool;
    CpuList own = granted.exclusive().union(sharedNow).intersect(online);
    return own.isEmpty() ? defaultCpus.orElse(CpuList.NONE).intersect(online) : own;
  }

  boolean hasLostExclusiveCpus(GrantedCpus granted) {
    return !online.isEmpty()
        && !granted.exclusive().isEmpty()
        && granted.exclusive().intersect(online).isEmpty();
  }

  /** What must be set on a container that has the {@code current} settings. */
  CpuSettings change(GrantedCpus granted, CpuSettings current) {
    CpuList cpus = cpusOf(granted);
    String cpuset = cpus.equals(CpuList.parseOrNone(current.cpus())) ? "" : cpus.toString();
    // A quota would throttle a thread that polls on a CPU of its own.
    if (granted.shared().isEmpty() || !granted.exclusive().isEmpty()) {
      return new CpuSettings(cpuset, 0, 0);
    }
    long period = current.period() > 0 ? Math.min(current.period(), MAX_PERIOD) : DEFAULT_PERIOD;
    long quota = Math.max(MIN_QUOTA, granted.millicores() * period / 1000);
    // The container's own CPU limit may be lower, and cgroup v1 refuses a quota above the pod's.
    return current.quota() > 0 && current.quota() <= quota
        ? new CpuSettings(cpuset, 0, 0)
        : new CpuSettings(cpuset, quota, period);
  }

  /** Why some containers cannot be pinned; empty if all can. */
  Optional<String> fault() {
    if (online.isEmpty()) {
      return Optional.of(
          "the node's online CPUs are not known; mount the host's /sys under the host root");
    }
    return defaultCpus
        .filter(cpus -> cpus.intersect(online).isEmpty())
        .map(_ ->
            "each CPU of the default pool is offline, or still a container's exclusive CPU; correct"
                + " the pool");
  }

  private static <T extends Preparation> Stream<T> preparations(List<Pool> pools, Class<T> type) {
    return pools.stream().flatMap(pool -> pool.attached(type).stream());
  }
}
