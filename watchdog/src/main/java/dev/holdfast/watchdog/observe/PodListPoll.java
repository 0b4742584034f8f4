package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Caches the kubelet's list of pods, and asks again only when it may have changed. */
final class PodListPoll {
  private static final Duration MAX_AGE = Duration.ofSeconds(30);

  /** The parts of the plugin's status whose change calls for a new list. */
  private record Trigger(Role role, List<ConfigFileStatus> files, long allocations) {}

  private final Callable<PodList> listPods;
  private Optional<PodList> latest = Optional.empty();
  private @Nullable Trigger listedFor;
  private Instant listedAt = Instant.EPOCH;

  PodListPoll(Callable<PodList> listPods) {
    this.listPods = listPods;
  }

  Optional<PodList> latest() {
    return latest;
  }

  void refresh(PluginStatus plugin, Instant now) {
    long allocations =
        plugin.getResourcesList().stream().mapToLong(ResourceStatus::getAllocations).sum();
    Trigger trigger = new Trigger(plugin.getRole(), plugin.getConfigFilesList(), allocations);
    if (latest.isEmpty()
        || !trigger.equals(listedFor)
        || Durations.elapsed(listedAt, MAX_AGE, now)) {
      listedFor = trigger;
      listedAt = now;
      try {
        // This pod is always in the list, unless the kubelet has yet to hear from the API server.
        PodList list = listPods.call();
        latest = list.pods().isEmpty() ? latest : Optional.of(list);
      } catch (Exception e) {
        listedFor = null;
      }
    }
  }
}
