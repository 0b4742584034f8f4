package dev.holdfast.plugin.core.deviceplugin;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.deviceplugin.Registrar.LastList;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Passes each snapshot from the inventory's thread to the event loop. It first does the work that
 * would hold up the loop: it encodes the device lists, and asks the kubelet what it has.
 */
public final class SnapshotPublisher {
  private static final Duration RESEND_INTERVAL = Duration.ofSeconds(10);

  /** One pod after another can change a list faster than the kubelet reads it. */
  private static final Duration DELIVERY = Duration.ofSeconds(1);

  private final Resources resources;
  private final Supplier<Optional<Map<String, HealthyIds>>> kubelet;
  private final Scheduler scheduler;
  private Map<ResourceName, DeviceList> encoded = Map.of();
  private Optional<Snapshot> published = Optional.empty();
  private Instant publishedAt = Instant.EPOCH;
  private Instant changedAt = Instant.EPOCH;
  private Instant resentAt = Instant.EPOCH;

  /** {@code kubelet} gives what the kubelet lists now, or nothing if it cannot be asked. */
  public SnapshotPublisher(
      Resources resources,
      Supplier<Optional<Map<String, HealthyIds>>> kubelet,
      Scheduler scheduler) {
    this.resources = resources;
    this.kubelet = kubelet;
    this.scheduler = scheduler;
  }

  /** An unchanged snapshot only backs up the event loop's own events, so it is passed on seldom. */
  public void publish(Snapshot snapshot) {
    Instant now = scheduler.instant();
    if (published.equals(Optional.of(snapshot))
        && !snapshot.ownership().wantsRewrite()
        && !Durations.elapsed(publishedAt, RESEND_INTERVAL, now)) {
      return;
    }
    published = Optional.of(snapshot);
    publishedAt = now;
    Map<ResourceName, DeviceList> lists = new HashMap<>();
    Map<ResourceName, HealthyIds> replaced = new HashMap<>();
    Set<ResourceName> unchanged = new HashSet<>();
    for (Pool pool : snapshot.pools()) {
      DeviceList list = encoded.get(pool.name());
      if (list != null && list.devices().equals(pool.devices())) {
        unchanged.add(pool.name());
      } else if (list != null) {
        replaced.put(pool.name(), list.healthyIds());
        list = null;
      }
      lists.put(pool.name(), list == null ? new DeviceList(pool.devices()) : list);
    }
    Map<ResourceName, LastList> last = compareWithKubelet(replaced);
    encoded = lists;
    scheduler.execute(() -> resources.update(snapshot, lists, last));
    refreshCheckpoint(snapshot, unchanged);
  }

  private Map<ResourceName, LastList> compareWithKubelet(Map<ResourceName, HealthyIds> sent) {
    Optional<Map<String, HealthyIds>> listed = sent.isEmpty() ? Optional.empty() : kubelet.get();
    Map<ResourceName, LastList> last = new HashMap<>();
    sent.forEach((name, ids) ->
        last.put(name, LastList.of(listed.map(all -> HealthyIds.of(name.toString(), all)), ids)));
    if (!Durations.elapsed(changedAt, DELIVERY, scheduler.instant())) {
      last.replaceAll((_, state) -> state == LastList.LOST ? LastList.UNKNOWN : state);
    }
    changedAt = sent.isEmpty() ? changedAt : scheduler.instant();
    return last;
  }

  /**
   * The kubelet's checkpoint keeps a finished pod, or stays damaged, until the next list arrives.
   * So the shortest unchanged list is sent again. It must be a list that the kubelet still has,
   * because resending a lost one would restore the count and hide the displacement.
   */
  private void refreshCheckpoint(Snapshot snapshot, Set<ResourceName> unchanged) {
    Instant now = scheduler.instant();
    if (!snapshot.ownership().wantsRewrite()
        || !Durations.elapsed(resentAt, RESEND_INTERVAL, now)) {
      return;
    }
    resentAt = now;
    Optional<Map<String, HealthyIds>> listed = kubelet.get();
    snapshot.published().stream()
        .filter(each -> !each.dormant() && unchanged.contains(each.pool().name()))
        .map(Snapshot.PublishedPool::pool)
        .filter(pool ->
            listed
                .map(all -> HealthyIds.of(pool.name().toString(), all))
                .equals(Optional.of(requireNonNull(encoded.get(pool.name())).healthyIds())))
        // An empty list looks the same to the kubelet as a lost one, so it is the last choice.
        .min(
            Comparator.comparing((Pool pool) -> pool.devices().healthyCount() == 0)
                .thenComparingInt(pool -> pool.devices().size()))
        .ifPresent(pool -> scheduler.execute(() -> resources.resend(pool.name())));
  }
}
