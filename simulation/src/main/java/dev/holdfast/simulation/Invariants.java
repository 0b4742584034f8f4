package dev.holdfast.simulation;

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
 * What must hold on a simulated node. The checks read the model itself, and not Holdfast's view of
 * it.
 */
final class Invariants {
  // The watchdog polls, and the plugin scans, every few seconds.
  private static final Duration ALERT_DEADLINE =
      SimWatchdog.POLICY.nodeGrace().plus(SimWatchdog.POLL).plus(Inventory.SCAN_INTERVAL);
  // The Node trails by 10 s, and as much again after an API outage. Meanwhile it shows the resource
  // as serving.
  private static final Duration NODE_LAG = Duration.ofSeconds(30);

  private final SimNode node;
  private final Map<String, Instant> unreportedSince = new HashMap<>();

  Invariants(SimNode node) {
    this.node = node;
  }

  /** Each expected resource is usable, or an alert fires within the grace period. */
  void checkAlerts() {
    Instant now = node.time.instant();
    Set<String> unreported = new HashSet<>();
    for (SimRelease release : node.releases) {
      // With no watchdog at all, Prometheus alerts. One that starts gets a new grace period.
      List<SimWatchdog> watchdogs =
          release.pods.stream().flatMap(pod -> pod.watchdog().stream()).toList();
      Optional<Instant> watchedSince =
          watchdogs.stream().map(watchdog -> watchdog.started).min(Comparator.naturalOrder());
      for (String resource :
          watchedSince.isPresent() ? release.config.resources() : List.<String>of()) {
        if (!isUsable(release, resource)
            && !isRedirectedUnseen(resource)
            && !wasDisplacedBeforeFirstList(resource)
            && isExpected(release, resource)
            && !waitsForTheOldPod(release, resource)
            && watchdogs.stream().noneMatch(watchdog -> watchdog.alertsOn(resource))) {
          unreported.add(resource);
          Instant since =
              Collections.max(
                  List.of(
                      unreportedSince.computeIfAbsent(resource, _ -> now),
                      successorCountsSince(release, resource)
                          .orElseGet(watchedSince::orElseThrow)));
          node.require(
              !Durations.elapsed(
                  since,
                  node.podResourcesMounted ? ALERT_DEADLINE : ALERT_DEADLINE.plus(NODE_LAG),
                  now),
              resource + " was not usable, and no alarm was open");
        }
      }
    }
    unreportedSince.keySet().retainAll(unreported);
  }

  /** An alert or a recovery between two checks counts too. */
  void afterPass(SimRelease release, SimWatchdog watchdog) {
    unreportedSince
        .keySet()
        .removeIf(resource ->
            release.config.has(resource)
                && (watchdog.alertsOn(resource) || isUsable(release, resource)));
  }

  /** A watchdog that exits forgets how much of the grace period has passed. */
  void watchdogEnded(SimRelease release) {
    unreportedSince.keySet().removeIf(release.config::has);
  }

  /** One pod for each release, every device listed everywhere, and an Allocate that works. */
  boolean isHealthy() {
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

  boolean hasAlert() {
    return node.pods().stream()
        .flatMap(pod -> pod.watchdog().stream())
        .anyMatch(SimWatchdog::hasAlert);
  }

  /**
   * Whether the kubelet is in one of the two states that the manual says Holdfast cannot repair: it
   * sends Allocate elsewhere and shows nothing, or lists a resource that no release has any more.
   */
  boolean needsKubeletRestart() {
    return node.kubelet.resources.keySet().stream()
        .anyMatch(resource ->
            isRedirectedUnseen(resource)
                || (!node.kubelet.resource(resource).healthy().isEmpty()
                    && node.kubelet.resource(resource).answering().isEmpty()
                    && node.releases.stream().noneMatch(release -> release.config.has(resource))));
  }

  private boolean isRedirectedUnseen(String resource) {
    ModelResource listed = node.kubelet.resources.get(resource);
    return listed != null && listed.isRedirectedUnseen();
  }

  private boolean wasDisplacedBeforeFirstList(String resource) {
    ModelResource listed = node.kubelet.resources.get(resource);
    return listed != null && listed.wasDisplacedBeforeFirstList();
  }

  /** Only a new pod's watchdog counts its devices, and it waits a grace for those still to pass. */
  private static Optional<Instant> successorCountsSince(SimRelease release, String resource) {
    return Optional.ofNullable(release.successor)
        .filter(plugin ->
            Optional.ofNullable(plugin.resources.get(resource))
                .filter(served -> !served.healthy.isEmpty() && served.pool.selected().pending() > 0)
                .isPresent())
        .flatMap(plugin -> plugin.pod.watchdog())
        .map(watchdog -> watchdog.started);
  }

  /**
   * A pool that an upgrade brings gets another pool's devices only when the old pod has gone. A
   * rollout that does not end has an alarm of its own.
   */
  private static boolean waitsForTheOldPod(SimRelease release, String resource) {
    return !release.disk.getOrDefault("counts", "").contains(resource)
        && Optional.ofNullable(release.successor)
            .map(plugin -> plugin.resources.get(resource))
            .filter(served -> served.pool.selected().pending() > 0)
            .isPresent();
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
      // Without its socket, a stalled kubelet shows only once its Node is not Ready.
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
                served.healthy.containsAll(listed.healthy())
                    && served.healthy.size() == served.pool.devices().size())
            .isPresent()
        // In a handover, one pod's list can stand while the other answers.
        && release.pods.stream()
            .flatMap(pod -> pod.plugin().stream())
            .map(plugin -> plugin.resources.get(resource))
            .anyMatch(served -> served != null && served.healthy.equals(listed.healthy()));
  }
}
