package dev.holdfast.plugin.model;

import dev.holdfast.common.kubelet.ResourceName;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Everything that the node offers at one moment.
 *
 * @param unadvertised the pools that are no resources
 * @param general the problems that belong to no file
 */
public record Snapshot(
    List<PublishedPool> published,
    List<Pool> unadvertised,
    List<FileReport> files,
    List<Problem> general,
    boolean awaitsLabels,
    OwnershipReport ownership) {
  /**
   * The state of one config file.
   *
   * @param fingerprint covers the pools that the file serves on this node
   * @param sha256 of the version that is served; empty if none is
   * @param lastGood whether the file has errors, and an earlier version is served in its place
   */
  public record FileReport(
      String name,
      String fingerprint,
      String sha256,
      List<Problem> problems,
      boolean lastGood,
      List<ResourceName> resources) {
    public FileReport {
      problems = List.copyOf(problems);
      resources = List.copyOf(resources);
    }
  }

  /** What has become of a change in the config that would leave a pool with no devices. */
  public enum Loss {
    NONE,
    /** It looks like an accident, so the pool's last good version serves. */
    REFUSED,
    /** The config states it, or the operator has confirmed it, and the pool is empty. */
    MEANT
  }

  /**
   * A pool as it goes to the kubelet. A {@code dormant} one waits for devices before its first
   * registration.
   */
  public record PublishedPool(
      Pool pool,
      String fingerprint,
      boolean dormant,
      Loss loss,
      Optional<AllocationPolicy> policy,
      StartCheck startCheck) {
    public PublishedPool(Pool pool, String fingerprint, boolean dormant) {
      this(pool, fingerprint, dormant, Loss.NONE, Optional.empty(), StartCheck.NONE);
    }

    /** Whether the kubelet is to call GetPreferredAllocation. */
    public boolean hasPreference() {
      return policy.isPresent()
          || (pool.allocator() instanceof Allocator.Guarded guarded
              && !guarded.contestedIds().isEmpty());
    }

    public PublishedPool with(Pool changed, boolean waits, StartCheck check) {
      return new PublishedPool(changed, fingerprint, waits, loss, policy, check);
    }

    public static boolean anyEmpty(List<PublishedPool> pools) {
      return pools.stream().anyMatch(published -> published.pool().devices().healthyCount() == 0);
    }
  }

  public Snapshot {
    published = List.copyOf(published);
    unadvertised = List.copyOf(unadvertised);
    files = List.copyOf(files);
    general = List.copyOf(general);
  }

  public List<Problem> problems() {
    return Stream.concat(files.stream().flatMap(file -> file.problems().stream()), general.stream())
        .toList();
  }

  public Snapshot withPublished(List<PublishedPool> changed) {
    return new Snapshot(changed, unadvertised, files, general, awaitsLabels, ownership);
  }

  public List<Pool> pools() {
    return published.stream().map(PublishedPool::pool).toList();
  }

  /** False while the config leaves it unknown what to serve, which must halt a rollout. */
  public boolean isUsable() {
    return !awaitsLabels
        && (!published.isEmpty() || problems().stream().noneMatch(Problem::isError));
  }
}
