package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.LowestCount;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A user's RDMA config under the stock manifest, and the faults that leave other plugins at 0. */
class RecoveryTest extends LabTestBase {
  private static final Map<String, Integer> ALL = Holdfast.RDMA_98;

  @BeforeAll
  void deploy() {
    holdfast.deploy(Holdfast.rdma98(), Map.of());
    // Only a socket that is newer than its last good look is suspected.
    Wait.until(
        "the watchdog to see the lists",
        () ->
            holdfast.status().text().lines().filter(line -> line.contains("healthy: ")).count()
                == ALL.size());
  }

  /** No test restarts a container, so all can share one pod and run in any order. */
  @AfterEach
  void leaveNoAlarmAndNoEvent() {
    awaitNoAlert();
    holdfast.awaitEventsSent();
    events.clear();
  }

  @Test
  void eachPodSeesOnlyItsPort() {
    for (String resource : ALL.keySet()) {
      Wait.until(resource + " on the Node", () -> kubelet.allocatable(resource) == 1000);
    }
    assertThat(pods.deviceNodes(pods.run(Map.of(A, 1))))
        .containsExactly(
            "/dev/infiniband/rdma_cm", "/dev/infiniband/umad0", "/dev/infiniband/uverbs0");
    assertThat(pods.deviceNodes(pods.run(Map.of("rdma/hca_shared_devices_d", 1))))
        .containsExactly(
            "/dev/infiniband/issm3",
            "/dev/infiniband/rdma_cm",
            "/dev/infiniband/umad3",
            "/dev/infiniband/uverbs3");
    assertThat(events.all()).isEmpty();
  }

  /** The JVM drops a cache that does not fit, and only starts more slowly. */
  @Test
  void bothProcessesUseTheirCaches() {
    assertThat(Path.of("/proc/" + holdfast.process("plugin").pid() + "/maps"))
        .content()
        .contains("/plugin.aot");
    assertThat(Path.of("/proc/" + holdfast.process("watchdog").pid() + "/maps"))
        .content()
        .contains("/plugin.aot", "/watchdog.jsa");
  }

  @Test
  void aCutStreamComesBackEvenWithoutTheWatchdog() {
    ProcessHandle watchdog = holdfast.process("watchdog");
    faults.freeze(watchdog);
    try {
      kubelet.timeToList(ALL.keySet(), faults.cutStreams(holdfast.process("plugin")));
      assertBack(ALL);
    } finally {
      faults.thaw(watchdog);
    }
    assertNoRestarts();
  }

  @Test
  void deletedSocketsAreReplaced() {
    List<String> before = holdfast.sockets();
    kubelet.timeToList(ALL.keySet(), faults.deleteSockets());
    assertBack(ALL);
    assertThat(holdfast.sockets()).hasSize(ALL.size()).doesNotContainAnyElementsOf(before);
    assertNoRestarts();
  }

  @Test
  void aDisplacedResourceIsReportedLostAndThenRestored() {
    faults.displace(A);
    // From 1.37 the kubelet keeps the list of the plugin that has gone.
    assertThat(events.awaitOne("ResourceLost"))
        .contains(A, "sent 1000", Lab.minor() < 37 ? "kubelet 0" : "kubelet 3", "register again");
    assertThat(events.awaitOne("ResourceRestored")).contains(A, "kubelet 1000");
    assertBack(ALL);
    assertThat(events.reasons()).containsSubsequence("ResourceLost", "ResourceRestored");
    assertThat(lab.kubectl("describe node " + Lab.NODE))
        .contains("ResourceLost", "ResourceRestored");
    assertNoRestarts();
  }

  @Test
  void aCompetingPluginKeepsTheNameWithAWarning() {
    try (OtherPlugin _ = faults.compete(A)) {
      assertThat(events.awaitOne("ResourceContested")).contains(A, "intruder.sock", "kubelet 3");
      Wait.holds(
          "the other plugin keeps the name", Duration.ofSeconds(10), () -> kubelet.count(A) == 3);
    }
    assertBack(ALL);
    events.awaitOne("ResourceRestored");
    assertNoRestarts();
  }

  @Test
  void aDeadEndpointBehindAFullCountIsReplaced() {
    List<String> before = holdfast.sockets();
    try (OtherPlugin other = OtherPlugin.serving(lab.pluginDir().resolve("twin.sock"), A, 1000)) {
      other.failToRegisterAgain();
      assertThat(pods.variable(pods.run(Map.of(A, 1)), "OTHER_PLUGIN_IDS")).isNotEmpty();
    }
    Wait.until(
        "two new registrations of each resource",
        () ->
            holdfast.sockets().stream().filter(name -> !before.contains(name)).count()
                >= 2L * ALL.size());
    assertBack(ALL);
    assertThat(events.warnings()).isEmpty();
    assertNoRestarts();
  }

  @Test
  void manyRegistrationsInARowTakeNoDeviceAway() {
    try (LowestCount lowest = new LowestCount(kubelet, A);
        Churn churn = new Churn(lab, A)) {
      for (int i = 0; i < 12; i++) {
        kubelet.timeToList(ALL.keySet(), faults.deleteSockets());
        Wait.until("the new sockets", () -> holdfast.sockets().size() >= ALL.size());
      }
      churn.awaitNewPod();
      assertThat(churn.failures()).isEmpty();
      assertThat(lowest.get()).isEqualTo(1000);
    }
  }
}
