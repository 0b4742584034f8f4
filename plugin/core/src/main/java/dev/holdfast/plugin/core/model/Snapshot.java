package dev.holdfast.plugin.core.model;

import dev.holdfast.common.kubelet.ResourceName;
import java.util.List;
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

  /**
   * A pool as it goes to the kubelet. A {@code dormant} one waits for devices before its first
   * registration.
   */
  public record PublishedPool(
      Pool pool, String fingerprint, boolean dormant, StartCheck startCheck) {
    public PublishedPool(Pool pool, String fingerprint, boolean dormant) {
      this(pool, fingerprint, dormant, StartCheck.NONE);
    }

    public PoolOrigin.Loss loss() {
      return pool.origin().loss();
    }

    /** Whether the kubelet is to call GetPreferredAllocation. */
    public boolean hasPreference() {
      return pool.options().policy().isPresent()
          || pool.allocator() instanceof Allocator.Choosing
          || (pool.allocator() instanceof Allocator.Guarded guarded
              && !guarded.contestedIds().isEmpty());
    }

    public PublishedPool with(Pool changed, boolean waits, StartCheck check) {
      return new PublishedPool(changed, fingerprint, waits, check);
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
