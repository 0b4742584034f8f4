package dev.holdfast.plugin.deviceplugin;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.PublishedPool;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * What one resource has on offer right now. The event loop stocks it, and Allocate's workers read
 * it.
 */
final class ResourceState {
  /** The kubelet may have picked an ID just before the list that withdraws it arrived. */
  static final Duration OVERLAP = Duration.ofSeconds(1);

  private record Replaced(Pool pool, Instant at) {}

  private final InstantSource clock;
  private final Runnable failureChanged;
  private final AtomicLong allocations = new AtomicLong();
  private final AtomicLong errors = new AtomicLong();
  private volatile PublishedPool offer;
  private volatile DeviceList list;
  private volatile @Nullable Replaced replaced;
  private final AtomicReference<String> failure = new AtomicReference<>("");

  /** {@code failureChanged} is run on any thread. */
  ResourceState(
      PublishedPool offer, DeviceList list, InstantSource clock, Runnable failureChanged) {
    this.failureChanged = failureChanged;
    this.offer = offer;
    this.list = list;
    this.clock = clock;
  }

  /** Says whether the kubelet needs a new list. */
  boolean stock(PublishedPool nextOffer, DeviceList nextList) {
    boolean changed = !nextList.devices().equals(list.devices());
    Replaced old = replaced;
    if (old != null && Durations.elapsed(old.at(), OVERLAP, clock.instant())) {
      // A large pool takes megabytes.
      replaced = null;
    }
    // A device that is gone must not be handed out; one that the config took away still works.
    if (changed && !nextOffer.fingerprint().equals(offer.fingerprint())) {
      replaced = new Replaced(offer.pool(), clock.instant());
    }
    offer = nextOffer;
    list = nextList;
    return changed;
  }

  ContainerAllocation allocate(List<String> ids) throws IOException {
    Pool pool = offer.pool();
    Replaced old = replaced;
    boolean overtaken =
        old != null
            && !Durations.elapsed(old.at(), OVERLAP, clock.instant())
            && ids.stream().anyMatch(id -> pool.devices().find(id).isEmpty());
    return (overtaken && old != null ? old.pool() : pool).allocate(ids);
  }

  boolean mayBlock() {
    Replaced old = replaced;
    return offer.pool().allocator().mayBlock()
        || (old != null && old.pool().allocator().mayBlock());
  }

  void count(boolean succeeded) {
    (succeeded ? allocations : errors).incrementAndGet();
  }

  /** Why an Allocate has failed that would fail again; empty if there is none. */
  String failure() {
    return requireNonNull(failure.get());
  }

  /** Gives the failure that this one replaces. */
  @CanIgnoreReturnValue
  String setFailure(String why) {
    String before = failure.getAndSet(why);
    failureChanged.run();
    return before;
  }

  boolean offers(List<String> ids) {
    return ids.stream().allMatch(offer.pool()::offers);
  }

  ResourceName name() {
    return offer.pool().name();
  }

  PublishedPool offer() {
    return offer;
  }

  DeviceList list() {
    return list;
  }

  long allocations() {
    return allocations.get();
  }

  long errors() {
    return errors.get();
  }
}
