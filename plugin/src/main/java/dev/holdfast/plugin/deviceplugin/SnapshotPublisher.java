package dev.holdfast.plugin.deviceplugin;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.deviceplugin.Registrar.LastList;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Passes each snapshot from the inventory's thread to the event loop. It first does the work that
 * would hold up the loop: it encodes the device lists, and asks the kubelet what it has.
 */
public final class SnapshotPublisher {
  private static final Duration RESEND_INTERVAL = Duration.ofSeconds(10);

  private final Resources resources;
  private final KubeletRecords kubelet;
  private final Scheduler scheduler;
  private Map<ResourceName, DeviceList> encoded = Map.of();
  private @Nullable Instant pendingSince;

  public SnapshotPublisher(Resources resources, KubeletRecords kubelet, Scheduler scheduler) {
    this.resources = resources;
    this.kubelet = kubelet;
    this.scheduler = scheduler;
  }

  public void publish(Snapshot snapshot) {
    kubelet.rpc().checkOffLoop();
    Map<ResourceName, DeviceList> lists = new HashMap<>();
    Map<ResourceName, HealthyIds> replaced = new HashMap<>();
    for (Pool pool : snapshot.pools()) {
      DeviceList list = encoded.get(pool.name());
      if (list != null && !list.devices().equals(pool.devices())) {
        replaced.put(pool.name(), list.healthyIds());
        list = null;
      }
      lists.put(pool.name(), list == null ? new DeviceList(pool.devices()) : list);
    }
    Map<ResourceName, LastList> last = compareWithKubelet(replaced);
    encoded = lists;
    scheduler.execute(() -> resources.update(snapshot, lists, last));
    refreshCheckpoint(snapshot);
  }

  private Map<ResourceName, LastList> compareWithKubelet(Map<ResourceName, HealthyIds> sent) {
    Optional<Map<String, HealthyIds>> listed =
        sent.isEmpty() ? Optional.empty() : kubelet.healthyIds();
    Map<ResourceName, LastList> last = new HashMap<>();
    sent.forEach((name, ids) ->
        last.put(name, LastList.of(listed.map(all -> HealthyIds.of(name.toString(), all)), ids)));
    return last;
  }

  /**
   * A withheld device, or the alert about a blocked pod, waits for the kubelet's checkpoint, which
   * keeps a finished pod until the next list arrives. So an unchanged list is sent, but only one
   * that the kubelet has: to restore a lost one would hide a displacement.
   */
  private void refreshCheckpoint(Snapshot snapshot) {
    boolean anyList =
        snapshot.unadvertised().stream().anyMatch(pool -> pool.selected().pending() > 0);
    Optional<Pool> waiting =
        snapshot.published().stream()
            .filter(each ->
                !each.dormant()
                    && (anyList
                        || each.pool().selected().pending() > 0
                        || !each.blockedPods().isEmpty()))
            .map(Snapshot.PublishedPool::pool)
            .findFirst();
    Instant now = scheduler.instant();
    pendingSince = waiting.isEmpty() ? null : Objects.requireNonNullElse(pendingSince, now);
    if (pendingSince == null || !Durations.elapsed(pendingSince, RESEND_INTERVAL, now)) {
      return;
    }
    pendingSince = now;
    ResourceName name = waiting.orElseThrow().name();
    HealthyIds sent = requireNonNull(encoded.get(name)).healthyIds();
    if (kubelet
        .healthyIds()
        .map(all -> HealthyIds.of(name.toString(), all))
        .equals(Optional.of(sent))) {
      scheduler.execute(() -> resources.resend(name));
    }
  }
}
