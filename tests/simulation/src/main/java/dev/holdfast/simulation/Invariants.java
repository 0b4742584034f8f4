package dev.holdfast.simulation;

import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.watchdog.alarm.Alarm;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What must hold on a simulated node. The checks read the model itself, and not Holdfast's view of
 * it.
 */
final class Invariants {
  // The watchdog polls, and the plugin scans, every few seconds.
  private static final Duration ALERT_DEADLINE =
      SimWatchdog.POLICY.nodeGrace().plus(SimLoop.POLL).plus(Scanner.INTERVAL);
  // The Node trails by 10 s, and as much again after an API outage. Meanwhile it shows the resource
  // as serving.
  private static final Duration NODE_LAG = Duration.ofSeconds(30);

  // A watchdog may end before its next poll, and it stores the downtime in steps of 5 s.
  private static final Duration LOST_WITH_A_WATCHDOG = SimLoop.POLL.plusSeconds(5);

  private final SimNode node;
  private final Map<String, Long> unreportedSeconds = new HashMap<>();

  /** The resources that have an alarm which a watchdog has stored. */
  private final Set<String> stored = new HashSet<>();

  Invariants(SimNode node) {
    this.node = node;
  }

  /** Each second: every expected resource is usable, or an alarm opens within the grace period. */
  void checkAlerts() {
    Set<String> unreported = new HashSet<>();
    Duration deadline = node.podResourcesMounted ? ALERT_DEADLINE : ALERT_DEADLINE.plus(NODE_LAG);
    for (SimInstallation installation : node.installations) {
      installation.unread.removeIf(resource -> isInAPlugin(installation, resource));
      List<SimWatchdog> watchdogs =
          installation.pods.stream().flatMap(pod -> pod.watchdog().stream()).toList();
      for (String resource : installation.config.resources()) {
        if (!node.paused
            && !isUsable(installation, resource)
            && !isRedirectedUnseen(resource)
            && !wasDisplacedBeforeFirstList(resource)
            && isExpected(installation, resource)
            && !waitsForTheOldPod(installation, resource)
            && watchdogs.stream().noneMatch(watchdog -> watchdog.alertsOn(resource))) {
          unreported.add(resource);
          long seconds =
              unreportedSeconds.merge(
                  resource, isWatched(installation, resource) ? 1L : 0L, Long::sum);
          node.require(
              seconds <= deadline.toSeconds(), resource + " was not usable, and no alarm was open");
        }
      }
    }
    unreportedSeconds.keySet().retainAll(unreported);
  }

  /**
   * A new watchdog goes on with the stored alarms. An alarm or a recovery between two checks counts
   * too.
   */
  void afterPass(
      SimInstallation installation,
      SimWatchdog watchdog,
      DiagnosisResult diagnosis,
      boolean first) {
    for (ResourceDiagnosis resource : diagnosis.resources()) {
      node.require(
          !first
              || node.paused
              || !stored.contains(resource.name())
              || !installation.config.has(resource.name())
              || watchdog.alertsOn(resource.name()),
          "an alarm was lost with its watchdog");
    }
    stored.removeIf(resource -> installation.config.has(resource) && !watchdog.alertsOn(resource));
    if (watchdog.hasStoredItsAlarms()) {
      stored.removeIf(resource ->
          installation.config.has(resource)
              || node.installations.stream().noneMatch(each -> each.config.has(resource)));
      watchdog.alarms().open().stream()
          .map(Alarm::subject)
          .filter(Subject::isResource)
          .forEach(subject -> stored.add(subject.name()));
    }
    unreportedSeconds
        .keySet()
        .removeIf(resource ->
            installation.config.has(resource)
                && (watchdog.alertsOn(resource) || isUsable(installation, resource)));
  }

  /** Only a watchdog that speaks for the node, and whose disk has room, passes its downtime on. */
  void watchdogEnded(SimInstallation installation, SimWatchdog watchdog) {
    unreportedSeconds.replaceAll((resource, seconds) -> {
      long kept =
          watchdog.hasStoredItsAlarms()
              ? Math.max(0, seconds - LOST_WITH_A_WATCHDOG.toSeconds())
              : 0;
      return installation.config.has(resource) ? kept : seconds;
    });
  }

  /** A node gets a whole grace after a boot, and after a pause however short. */
  void restartGrace() {
    unreportedSeconds.clear();
  }

  /** One pod for each installation, every device listed everywhere, and an Allocate that works. */
  boolean isHealthy() {
    return node.installations.stream()
        .allMatch(installation ->
            installation.pods.size() == 1
                && installation.pods.getFirst().watchdog().isPresent()
                && installation.config.resources().stream()
                    .allMatch(resource ->
                        isUsable(installation, resource)
                            && node.kubelet
                                .resource(resource)
                                .healthy()
                                .equals(installation.config.ids(resource))
                            && node.allocatable(resource)
                                == installation.config.ids(resource).size()));
  }

  /** On a healthy node there is an alarm for a missing pod-resources socket, and no other. */
  boolean hasOnlyRightAlarms() {
    List<Symptom> right =
        node.podResourcesMounted ? List.of() : List.of(Symptom.POD_RESOURCES_MISSING);
    return node.pods().stream()
        .flatMap(pod -> pod.watchdog().stream())
        .allMatch(watchdog ->
            watchdog.alarms().open().stream().map(Alarm::symptom).toList().equals(right));
  }

  /**
   * Whether the kubelet is in one of the two states that the manual says Holdfast cannot repair: it
   * sends Allocate elsewhere and shows nothing, or lists a resource that no installation has any
   * more.
   */
  boolean needsKubeletRestart() {
    return node.kubelet.resources.keySet().stream()
        .anyMatch(resource ->
            isRedirectedUnseen(resource)
                || (!node.kubelet.resource(resource).healthy().isEmpty()
                    && node.kubelet.resource(resource).answering().isEmpty()
                    && node.installations.stream()
                        .noneMatch(installation -> installation.config.has(resource))));
  }

  /**
   * Prometheus alerts on a watchdog that is down. Another pod's stands in for it, except for a
   * resource that is newer than that watchdog and that its own plugin does not have.
   */
  private static boolean isWatched(SimInstallation installation, String resource) {
    return installation.pods.stream()
        .anyMatch(pod ->
            pod.watchdog()
                .filter(watchdog ->
                    watchdog.countsAtStart.contains(resource)
                        || pod.plugin()
                            .filter(plugin -> plugin.pool(resource).isPresent())
                            .isPresent()
                        || installation.pods.size() == 1)
                .isPresent());
  }

  private boolean isRedirectedUnseen(String resource) {
    ModelResource listed = node.kubelet.resources.get(resource);
    return listed != null && listed.isRedirectedUnseen();
  }

  private boolean wasDisplacedBeforeFirstList(String resource) {
    ModelResource listed = node.kubelet.resources.get(resource);
    return listed != null && listed.wasDisplacedBeforeFirstList();
  }

  /**
   * A pool that an upgrade brings gets another pool's devices only when the old pod has gone. A
   * rollout that does not end has an alarm of its own.
   */
  private static boolean waitsForTheOldPod(SimInstallation installation, String resource) {
    return !installation.disk.getOrDefault("counts", "").contains(resource)
        && installation.pods.stream()
            .flatMap(pod -> pod.plugin().stream())
            .filter(plugin -> plugin.equals(installation.successor) || isStandingBy(plugin))
            .flatMap(plugin -> plugin.pool(resource).stream())
            .anyMatch(served -> served.selected().pending() > 0);
  }

  private static boolean isStandingBy(SimPlugin plugin) {
    SimPlugin owner = plugin.pod.installation.owner;
    return owner != null && !owner.equals(plugin);
  }

  /**
   * A new resource counts once the kubelet has brought its config to the pods, and a plugin has
   * read it. The counts alone do not show that, since they keep a removed resource for a while.
   */
  private static boolean isExpected(SimInstallation installation, String resource) {
    return installation.pods.stream().allMatch(pod -> pod.config.has(resource))
        && (isInAPlugin(installation, resource)
            || (installation.disk.getOrDefault("counts", "").contains(resource)
                && !installation.unread.contains(resource)));
  }

  private static boolean isInAPlugin(SimInstallation installation, String resource) {
    return installation.pods.stream()
        .flatMap(pod -> pod.plugin().stream())
        .anyMatch(plugin -> plugin.pool(resource).isPresent());
  }

  /** Devices may be waiting to pass to the pool, but none is unhealthy and some are there. */
  private boolean isUsable(SimInstallation installation, String resource) {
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
                plugin.pod.installation.equals(installation)
                    && !plugin.host.allocateObstacles().containsKey(resource))
            .flatMap(plugin -> plugin.pool(resource))
            .filter(served ->
                listed.healthy().stream().allMatch(served::offers)
                    && served.devices().healthyCount() == served.devices().size())
            .isPresent()
        // In a handover, one pod's list can stand while the other answers.
        && installation.pods.stream()
            .flatMap(pod -> pod.plugin().stream())
            .flatMap(plugin -> plugin.pool(resource).stream())
            .anyMatch(served -> SimSockets.healthyIn(served).equals(listed.healthy()));
  }
}
