package dev.holdfast.e2e.soak;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.e2e.lab.Containers;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** The promises, checked on the lab node. Each failure is an {@link AssertionError}. */
final class SoakChecks {
  static final Duration GRACE = Duration.ofSeconds(15);

  // A poll, a scan, and a watchdog that starts on a machine that three nodes share.
  private static final Duration LATEST = GRACE.plusSeconds(20);

  private final Lab lab;
  private final SoakConfig config;
  private final Map<String, Instant> silentSince = new HashMap<>();

  private final Map<Boolean, List<ProcessHandle>> watchdogs = new HashMap<>();

  SoakChecks(Lab lab, SoakConfig config) {
    this.lab = lab;
    this.config = config;
  }

  /**
   * Says whether every resource is usable or has an alarm. Throws if one has had neither for too
   * long.
   */
  @CanIgnoreReturnValue
  boolean check() {
    requireOneOwner();
    new Containers(lab).requireNoDeviceInTwo();
    Map<String, Set<String>> listed = listed();
    Map<Boolean, Optional<List<String>>> alerts = new HashMap<>();
    Set<String> silent = new TreeSet<>();
    boolean watched = true;
    for (String resource : config.expected()) {
      if (!listed.containsKey(resource) && !config.paused) {
        Optional<List<String>> open =
            alerts.computeIfAbsent(
                resource.endsWith(Holdfast.SECOND), second -> alarms(new Holdfast(lab, second)));
        // With no watchdog, the alert on its scrape is the alarm.
        watched &= open.isPresent();
        if (open.filter(lines -> lines.stream().noneMatch(line -> isAbout(line, resource)))
            .isPresent()) {
          silent.add(resource);
        }
      }
    }
    // A watchdog that was down between two checks was an alarm too, and the next has a new grace.
    for (boolean second : List.of(false, true)) {
      List<ProcessHandle> running = new Holdfast(lab, second).processes("watchdog");
      if (!running.containsAll(watchdogs.getOrDefault(second, List.of()))) {
        silentSince.keySet().removeIf(resource -> resource.endsWith(Holdfast.SECOND) == second);
      }
      watchdogs.put(second, running);
    }
    Instant now = Instant.now();
    silentSince.keySet().retainAll(silent);
    for (String resource : silent) {
      if (Durations.elapsed(silentSince.computeIfAbsent(resource, _ -> now), LATEST, now)) {
        throw new AssertionError(resource + " was not usable, and no alarm was open");
      }
    }
    return silent.isEmpty() && watched;
  }

  /** Waits until the first installation's metrics have a line with this text. */
  void untilMetric(String text) {
    until("a metric with " + text, () -> hasMetric(text));
  }

  boolean hasMetric(String text) {
    return new Holdfast(lab).pages("/metrics").stream().anyMatch(page -> page.contains(text));
  }

  /** Checks until the condition holds. An exception in it counts as "not yet". */
  void until(String what, Callable<Boolean> condition) {
    Instant deadline = Instant.now().plus(Duration.ofMinutes(4));
    while (true) {
      check();
      try {
        if (condition.call()) {
          return;
        }
      } catch (Exception e) {
        // The API server or the kubelet may still be starting.
      }
      if (Instant.now().isAfter(deadline)) {
        throw new AssertionError("gave up waiting for " + what);
      }
      LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
    }
  }

  /**
   * No exclusive device node or CPU is in two running containers. A container has an IOMMU group by
   * having its node in /dev/vfio.
   */
  private void requireOneOwner() {
    Map<String, Set<String>> owners = new TreeMap<>();
    List<Containers.Running> running = new Containers(lab).running();
    for (Containers.Running process : running) {
      Stream.concat(
              process.nodes().stream().filter(node -> !config.hardware.isShared(node)),
              process.cpus("EXCLUSIVE_CPUS").stream())
          .forEach(name -> owners.computeIfAbsent(name, _ -> new TreeSet<>()).add(process.pod()));
    }
    // A container keeps its SHARED_CPUS when a CPU leaves that pool, so only an overlap counts.
    if (config.contested.has(ContestedPools.Pool.SHARED_CPUS)) {
      for (Containers.Running process : running) {
        process.cpus("SHARED_CPUS").stream()
            .filter(owners::containsKey)
            .forEach(cpu -> requireNonNull(owners.get(cpu)).add(process.pod()));
      }
    }
    owners.values().removeIf(pods -> pods.size() == 1 || config.contested.mayShareANode(pods));
    if (!owners.isEmpty()) {
      throw new AssertionError(
          "two running containers have the same exclusive hardware: " + owners);
    }
  }

  /**
   * A link that the soak has taken down three times flaps, and rightly stays an alarm for minutes.
   * That alarm neither explains an empty resource nor has to end with the last fault.
   */
  static Optional<List<String>> alarms(Holdfast release) {
    return release
        .alerts()
        .map(lines -> lines.stream().filter(line -> !line.contains("link_flapping")).toList());
  }

  private static boolean isAbout(String metric, String resource) {
    return metric.contains("resource=\"" + resource + "\"")
        || metric.contains("reason=\"PluginDown\"")
        || metric.contains("host_mount_missing");
  }

  private Map<String, Set<String>> listed() {
    try {
      return new Kubelet(lab).listed();
    } catch (StatusRuntimeException e) {
      return Map.of();
    }
  }
}
