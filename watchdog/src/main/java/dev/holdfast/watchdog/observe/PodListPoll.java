package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;

/** Keeps the kubelet's list of pods at hand, and asks only when it may have changed. */
public final class PodListPoll {
  private static final Duration REFRESH = Duration.ofSeconds(30);

  private final Callable<PodList> ask;
  private Optional<PodList> latest = Optional.empty();
  private Object askedFor = "";
  private Instant askedAt = Instant.EPOCH;

  public PodListPoll(Callable<PodList> ask) {
    this.ask = ask;
  }

  Optional<PodList> look(Optional<PluginStatus> plugin, boolean kubeletAnswers, Instant now) {
    Object occasion =
        plugin
            .<Object>map(status ->
                List.of(
                    status.getRole(),
                    status.getConfigFilesList(),
                    status.getResourcesList().stream()
                        .mapToLong(ResourceStatus::getAllocations)
                        .sum()))
            .orElse("none");
    if (kubeletAnswers
        && (latest.isEmpty()
            || !occasion.equals(askedFor)
            || Durations.elapsed(askedAt, REFRESH, now))) {
      askedFor = occasion;
      askedAt = now;
      try {
        // This pod is always among them, unless the kubelet has yet to hear from the API server.
        latest = Optional.of(ask.call()).filter(list -> !list.pods().isEmpty()).or(() -> latest);
      } catch (Exception e) {
        askedFor = "";
      }
    }
    return latest;
  }
}
