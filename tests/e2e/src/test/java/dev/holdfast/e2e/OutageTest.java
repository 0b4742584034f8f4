package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.time.Durations;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** The API server or the kubelet's directory goes away. */
class OutageTest extends LabTestBase {
  private static final Map<String, Integer> ALL = Holdfast.RDMA_98;

  @Test
  void repairsGoOnWithoutTheApiServerAndTheEventsArriveLate() {
    deployAfresh(Holdfast.rdma98(), Map.of());
    List<ProcessHandle> before = List.of(holdfast.process("plugin"), holdfast.process("watchdog"));
    Instant stopped = Instant.now();
    lab.killComponent("apiserver");
    faults.displace(A);
    kubelet.awaitCounts(ALL);

    Wait.until(
        "status to name the API server",
        Duration.ofSeconds(1),
        () -> statusWithoutApi().out().contains("the Node cannot be seen"));
    assertThat(statusWithoutApi().status()).isEqualTo(1);

    kubelet.timeToList(ALL.keySet(), kubelet.restart(false));
    Wait.holds(
        "both processes live",
        Durations.max(
            Duration.ZERO,
            Duration.between(Instant.now(), stopped.plusSeconds(Repeats.of(20, 60)))),
        () -> before.stream().allMatch(ProcessHandle::isAlive));
    lab.restoreControlPlane();

    Wait.until(
        "the late events",
        () ->
            events.reasons().containsAll(List.of("ResourceLost", "ResourceRestored"))
                && events.of("Reregistered").stream()
                        .filter(event -> event.message().contains("the kubelet restarted"))
                        .count()
                    == ALL.size());
    assertBack(ALL);
    assertNoRestarts();
  }

  @Test
  void aWarningOutlivesAWatchdogThatExitsWhileTheApiServerIsAway() {
    deployAfresh(Holdfast.rdma98(), Map.of());
    ProcessHandle first = holdfast.process("watchdog");
    Instant outage = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    Instant raised;
    lab.killComponent("apiserver");
    try {
      faults.displace(A);
      Wait.until("the Warning to be stored", () -> storedEvents().contains("ResourceLost"));
      raised = Instant.now();
      kubelet.awaitCounts(ALL);
      first.destroy();
      Wait.until("the watchdog to exit", () -> !first.isAlive());
    } finally {
      lab.restoreControlPlane();
    }

    Wait.until("the stored events to be sent", () -> storedEvents().contains("\"events\":[]"));
    assertThat(events.of("ResourceLost"))
        .singleElement()
        .satisfies(lost -> {
          assertThat(lost.message()).contains(A);
          assertThat(lost.count()).isEqualTo(1);
          assertThat(lost.first()).isBetween(outage, raised);
        });
    assertBack(ALL);
  }

  @Test
  void withoutAKubeletSocketItWaitsQuietlyAndThenServes() {
    holdfast.remove();
    lab.exec("rm", Lab.DEFAULT_ROOT + "/device-plugins/kubelet.sock");
    holdfast.apply(Holdfast.TWO_CONTAINERS, Holdfast.rdma98(), Map.of());
    Wait.until(
        "the plugin to wait", () -> holdfast.logs("plugin").contains("waiting for the kubelet"));
    Wait.holds(
        "it has not served",
        Duration.ofSeconds(12),
        () -> !holdfast.hasServed(holdfast.pods().getFirst()));
    kubelet.restart(false);
    assertBack(ALL);
    holdfast.awaitRollout();
    assertNoRestarts();
    assertThat(events.warnings()).isEmpty();
  }

  @Test
  void aDeletedKubeletDirectoryIsMountedAnew() {
    deployAfresh(Holdfast.rdma98(), Map.of());
    lab.stopComponent("kubelet");
    // The plugin removes and makes sockets there meanwhile, which can fail a single rm.
    Wait.until(
        "the directories to be deleted",
        () ->
            lab.attempt(
                        "",
                        "rm",
                        "-rf",
                        Lab.DEFAULT_ROOT + "/device-plugins",
                        Lab.DEFAULT_ROOT + "/pod-resources")
                    .status()
                == 0);
    kubelet.start();
    assertBack(ALL);
    assertThat(events.awaitOne("PluginRestarted")).contains("directory was deleted");
    Wait.until("the watchdog to see the new directory", () -> holdfast.status().status() == 0);
    assertThat(holdfast.restarts("plugin")).isEqualTo(1);
    assertThat(holdfast.restarts("watchdog")).isEqualTo(1);
  }

  private String storedEvents() {
    return lab.exec("cat", "/var/lib/holdfast/events.json");
  }

  /** kubectl exec needs the API server, so this enters the container through the runtime. */
  private Shell statusWithoutApi() {
    String container =
        lab.exec(
                "ctr",
                "containers",
                "list",
                "-q",
                "labels.\"io.kubernetes.container.name\"==watchdog")
            .lines()
            .filter(id ->
                lab.exec("ctr", "tasks", "list")
                    .lines()
                    .anyMatch(task -> task.startsWith(id) && task.contains("RUNNING")))
            .findFirst()
            .orElseThrow();
    return lab.attempt(
        "",
        "ctr",
        "tasks",
        "exec",
        "--exec-id",
        UUID.randomUUID().toString(),
        container,
        "holdfast-watchdog",
        "status");
  }
}
