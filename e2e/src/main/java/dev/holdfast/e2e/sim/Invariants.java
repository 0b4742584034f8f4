package dev.holdfast.e2e.sim;

import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.inventory.Inventory;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What must hold on a simulated node, judged by the model's truth and not by what Holdfast
 * believes.
 */
final class Invariants {
  // The watchdog looks every few seconds, and without the kubelet's view it sees what the Node
  // shows.
  private static final Duration LATEST =
      SimWatchdog.POLICY.nodeGrace().plus(SimWatchdog.POLL).plus(Inventory.SCAN_INTERVAL);
  private static final Duration NODE_LAG = Duration.ofSeconds(10);

  private final SimNode node;
  private final Map<String, Instant> silentSince = new HashMap<>();

  Invariants(SimNode node) {
    this.node = node;
  }

  /** A resource that is expected is usable, or an alarm is open within the grace. */
  void checkAlarms() {
    Instant now = node.time.instant();
    Set<String> silent = new HashSet<>();
    for (SimRelease release : node.releases) {
      // With no watchdog at all, Prometheus has the alarm. One that starts has a grace of its own.
      List<SimWatchdog> watchdogs =
          release.pods.stream().flatMap(pod -> pod.watchdog().stream()).toList();
      Optional<Instant> watchedSince =
          watchdogs.stream().map(watchdog -> watchdog.started).min(Comparator.naturalOrder());
      for (String resource :
          watchedSince.isPresent() ? release.config.resources() : List.<String>of()) {
        if (!isUsable(release, resource)
            && isExpected(release, resource)
            && watchdogs.stream().noneMatch(watchdog -> watchdog.alertsOf(resource))) {
          silent.add(resource);
          Instant since =
              Collections.max(
                  List.of(
                      silentSince.computeIfAbsent(resource, _ -> now), watchedSince.orElseThrow()));
          node.require(
              !Durations.elapsed(
                      since, node.podResourcesMounted ? LATEST : LATEST.plus(NODE_LAG), now)
                  || isBeyondSight(),
              resource + " was not usable, and no alarm was open");
        }
      }
    }
    silentSince.keySet().retainAll(silent);
  }

  /** An alarm that opens between two checks counts too. */
  void looked(SimWatchdog watchdog) {
    silentSince
        .keySet()
        .removeIf(resource -> watchdog.alertsOf(resource) && watchdog.watches(resource));
  }

  /** One pod for each release, every device listed everywhere, and an Allocate that works. */
  boolean isWell() {
    return node.releases.stream()
        .allMatch(release ->
            release.pods.size() == 1
                && release.pods.getFirst().watchdog().isPresent()
                && release.config.resources().stream()
                    .allMatch(resource ->
                        isUsable(release, resource)
                            && node.kubelet
                                .resource(resource)
                                .healthy()
                                .equals(release.config.ids(resource))
                            && node.allocatable(resource) == release.config.ids(resource).size()));
  }

  boolean hasAlarm() {
    return node.pods().stream()
        .flatMap(pod -> pod.watchdog().stream())
        .anyMatch(SimWatchdog::hasAlert);
  }

  /** The one fault that nothing on the node shows, and that the manual names. */
  boolean isBeyondSight() {
    return node.kubelet.resources.values().stream().anyMatch(ModelResource::isRedirectedUnseen);
  }

  /**
   * A new resource counts once the kubelet has brought its config to the pods, and a plugin has
   * read it.
   */
  private static boolean isExpected(SimRelease release, String resource) {
    return release.pods.stream().allMatch(pod -> pod.config.has(resource))
        && (release.disk.getOrDefault("counts", "").contains(resource)
            || release.pods.stream()
                .flatMap(pod -> pod.plugin().stream())
                .anyMatch(plugin -> plugin.resources.containsKey(resource)));
  }

  /** Devices may be waiting to pass to the pool, but none is unhealthy and some are there. */
  private boolean isUsable(SimRelease release, String resource) {
    ModelResource listed = node.kubelet.resources.get(resource);
    if (node.kubelet.isUp() && !node.kubelet.answers()) {
      // Without its socket, a stalled kubelet shows only as a Node that is not Ready, which alarms
      // anyway.
      return !node.podResourcesMounted;
    }
    return node.kubelet.isUp()
        && listed != null
        && !listed.healthy().isEmpty()
        && listed
            .answering()
            .map(socket -> socket.plugin)
            .filter(plugin ->
                plugin.pod.release.equals(release)
                    && !plugin.allocateObstacles().containsKey(resource))
            .map(plugin -> plugin.resources.get(resource))
            .filter(served ->
                served.healthy.equals(listed.healthy())
                    && served.healthy.size() == served.pool.devices().size())
            .isPresent();
  }
}
