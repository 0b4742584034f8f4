package dev.holdfast.plugin.core.deviceplugin;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOrigin;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.deviceplugin.ContainerPreferredAllocationRequest;
import dev.holdfast.proto.deviceplugin.ContainerPreferredAllocationResponse;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import dev.holdfast.proto.deviceplugin.PreferredAllocationRequest;
import dev.holdfast.proto.deviceplugin.PreferredAllocationResponse;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One resource's current pool, device list and Allocate counters. The event loop updates the pool,
 * and Allocate's workers read it.
 */
public final class ResourceState {
  /**
   * How long a replaced pool still answers. The kubelet may have picked an ID just before the list
   * that withdraws it arrived.
   */
  static final Duration OVERLAP = Duration.ofSeconds(1);

  private record Replaced(Pool pool, Instant at) {}

  private final Scheduler scheduler;
  private final Runnable failureChanged;
  private final AtomicBoolean askedForUnknownId = new AtomicBoolean();
  private final AtomicLong allocations = new AtomicLong();
  private final AtomicLong errors = new AtomicLong();
  private final AtomicReference<String> failure = new AtomicReference<>("");
  private volatile PublishedPool published;
  private volatile DeviceList list;
  private volatile @Nullable Replaced replaced;

  /** {@code failureChanged} is run on any thread. */
  ResourceState(
      PublishedPool published, DeviceList list, Scheduler scheduler, Runnable failureChanged) {
    this.published = published;
    this.list = list;
    this.scheduler = scheduler;
    this.failureChanged = failureChanged;
  }

  /** For a pool that never changes. */
  public static ResourceState fixed(PublishedPool published, Scheduler scheduler) {
    return new ResourceState(
        published, new DeviceList(published.pool().devices()), scheduler, () -> {});
  }

  /** Returns whether the kubelet needs a new list. */
  boolean update(PublishedPool next, DeviceList nextList) {
    scheduler.checkOnLoop();
    boolean changed = !nextList.devices().equals(list.devices());
    if (recentlyReplaced().isEmpty()) {
      // A large pool takes megabytes.
      replaced = null;
    }
    // Only a pool that a config edit has replaced goes on answering. Its devices still work, unlike
    // those that have vanished from the host.
    if (changed && !next.fingerprint().equals(published.fingerprint())) {
      replaced = new Replaced(published.pool(), scheduler.instant());
    }
    published = next;
    list = nextList;
    return changed;
  }

  ContainerAllocation allocate(List<String> ids) throws IOException {
    Pool pool = published.pool();
    return recentlyReplaced()
        .filter(_ -> ids.stream().anyMatch(id -> pool.devices().find(id).isEmpty()))
        .orElse(pool)
        .allocate(ids);
  }

  /** Notes whether a call that has failed asked for an ID that is not in this resource's list. */
  void noteFailed(Stream<String> ids) {
    Pool pool = published.pool();
    if (ids.anyMatch(id -> pool.devices().find(id).isEmpty())) {
      askedForUnknownId.set(true);
    }
  }

  /** Whether that has happened since this was last called. */
  boolean wasAskedForUnknownId() {
    return askedForUnknownId.getAndSet(false);
  }

  /** Prefers nothing once the policy has gone, since an error would fail the pod. */
  PreferredAllocationResponse preferred(PreferredAllocationRequest request) {
    PublishedPool current = published;
    PreferredAllocationResponse.Builder response = PreferredAllocationResponse.newBuilder();
    for (ContainerPreferredAllocationRequest container : request.getContainersList()) {
      List<String> ids = PreferredDevices.choose(current, container);
      response.addContainers(ContainerPreferredAllocationResponse.newBuilder().addAllIds(ids));
    }
    return response.build();
  }

  boolean mayBlock() {
    Replaced old = replaced;
    return published.pool().allocator().mayBlock()
        || (old != null && old.pool().allocator().mayBlock());
  }

  void countAllocate(boolean succeeded) {
    (succeeded ? allocations : errors).incrementAndGet();
  }

  /** Why an Allocate has failed that would fail again; empty if there is none. */
  String failure() {
    return requireNonNull(failure.get());
  }

  /** Returns the previous failure. */
  @CanIgnoreReturnValue
  String setFailure(String why) {
    String before = failure.getAndSet(why);
    failureChanged.run();
    return before;
  }

  public ResourceName name() {
    return published.pool().name();
  }

  DevicePluginOptions options() {
    PublishedPool current = published;
    return DevicePluginOptions.newBuilder()
        .setPreStartRequired(current.startCheck().isRequired())
        .setGetPreferredAllocationAvailable(current.hasPreference())
        .build();
  }

  public PublishedPool published() {
    return published;
  }

  DeviceList list() {
    return list;
  }

  /** The resource's status, without its registration. */
  ResourceStatus.Builder status() {
    Pool pool = published.pool();
    ResourceStatus.Builder status =
        ResourceStatus.newBuilder()
            .setName(name().toString())
            .setHealthy(list.healthyIds().count())
            .setTotal(list.devices().size())
            .setHealthyDigest(list.healthyIds().digest())
            .setConfigFingerprint(published.fingerprint())
            .setServingLastGood(published.loss() == PoolOrigin.Loss.REFUSED)
            .setEmptied(published.loss() == PoolOrigin.Loss.MEANT)
            .setMoved(pool.origin().moved())
            .setShared(pool.isShared())
            .setAwaited(published.startCheck().awaited())
            .setShortfall(pool.shortfall())
            .setSelected(pool.selected().count())
            .setPending(pool.selected().pending())
            .setAllocateObstacle(failure())
            .setAllocations(allocations.get())
            .setAllocationErrors(errors.get());
    pool.adapters().ifPresent(status::setAdapters);
    return status;
  }

  private Optional<Pool> recentlyReplaced() {
    return Optional.ofNullable(replaced)
        .filter(old -> !Durations.elapsed(old.at(), OVERLAP, scheduler.instant()))
        .map(Replaced::pool);
  }
}
