package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** A user's RDMA config under the stock manifest, and the faults that leave other plugins at 0. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RecoveryTest extends LabTestBase {
  private static final Map<String, Integer> ALL = Holdfast.RDMA_98;

  @BeforeAll
  void deploy() {
    holdfast.deploy(Holdfast.rdma98(), Map.of());
  }

  @BeforeEach
  void forgetEvents() {
    events.clear();
  }

  @Test
  @Order(1)
  void servesFourResourcesAndEachPodSeesOnlyItsPort() {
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
  @Order(1)
  void bothProcessesUseTheirCaches() {
    assertThat(Path.of("/proc/" + holdfast.process("plugin").pid() + "/maps"))
        .content()
        .contains("/plugin.aot");
    assertThat(Path.of("/proc/" + holdfast.process("watchdog").pid() + "/maps"))
        .content()
        .contains("/plugin.aot", "/watchdog.jsa");
  }

  @Test
  @Order(2)
  void kubeletRestartsCostNoContainerNoPodAndNoWarning() {
    // A pod whose finished init container had a device dies if the list comes late.
    String running = pods.awaitRunning(pods.create(Map.of(A, 1), true));
    for (int i = 0; i < Lab.repeats(4, 10); i++) {
      kubelet.timeToList(ALL.keySet(), kubelet.restart(i % 2 == 1));
      assertBack(ALL);
    }
    assertThat(pods.isUndisturbed(running)).isTrue();
    assertNoRestarts();
    assertThat(events.awaitOne("Reregistered"))
        .contains("1000 healthy devices", "the kubelet restarted");
    assertThat(events.warnings()).isEmpty();
    assertThat(holdfast.sockets()).hasSize(ALL.size());
  }

  @Test
  @Order(3)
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
  @Order(4)
  void deletedSocketsAreReplaced() {
    List<String> before = holdfast.sockets();
    kubelet.timeToList(ALL.keySet(), faults.deleteSockets());
    assertBack(ALL);
    assertThat(holdfast.sockets()).hasSize(ALL.size()).doesNotContainAnyElementsOf(before);
    assertNoRestarts();
  }

  @Test
  @Order(5)
  void aDisplacedResourceIsReportedLostAndThenRestored() {
    faults.displace(A);
    assertThat(events.awaitOne("ResourceLost"))
        .contains(A, "sent 1000", "kubelet 0", "register again");
    assertThat(events.awaitOne("ResourceRestored")).contains(A, "kubelet 1000");
    assertBack(ALL);
    assertThat(events.reasons()).containsSubsequence("ResourceLost", "ResourceRestored");
    assertThat(lab.kubectl("describe node " + Lab.NODE))
        .contains("ResourceLost", "ResourceRestored");
    assertNoRestarts();
  }

  @Test
  @Order(6)
  void aRivalThatKeepsServingIsReportedAndLeftAlone() {
    try (OtherPlugin _ = faults.compete(A)) {
      assertThat(events.awaitOne("ResourceContested")).contains(A, "intruder.sock", "kubelet 3");
      Wait.holds("the rival keeps the name", Duration.ofSeconds(10), () -> kubelet.count(A) == 3);
    }
    assertBack(ALL);
    events.awaitOne("ResourceRestored");
    assertNoRestarts();
  }

  @Test
  @Order(7)
  void aKilledWatchdogReturnsAndThePluginServesThroughout() {
    holdfast.process("watchdog").destroyForcibly();
    assertBack(ALL);
    Wait.until(
        "the watchdog to return",
        () -> holdfast.restarts("watchdog") == 1 && holdfast.command("status").status() == 0);
    faults.displace(A);
    assertBack(ALL);
    assertThat(holdfast.restarts("plugin")).isZero();
  }

  @Test
  @Order(8)
  void aFrozenPluginIsKilledSoThatPodsStartAgain() {
    faults.freeze(holdfast.process("plugin"));
    String devicePod = pods.create(Map.of(A, 1));
    String plainPod = pods.create(Map.of());
    pods.awaitRunning(plainPod);
    assertThat(events.awaitOne("PluginRestarted")).contains("has not answered", "killed");
    // Its Allocate was in flight, and the kubelet never retries one.
    assertThat(pods.awaitVerdict(devicePod).get("reason").text())
        .isEqualTo("UnexpectedAdmissionError");
    Wait.until("the plugin's restart", () -> holdfast.restarts("plugin") == 1);
    assertBack(ALL);
    assertThat(holdfast.sockets()).hasSize(ALL.size());
  }

  @Test
  @Order(9)
  void aKilledPluginReturnsWithOneRestart() {
    deployAfresh(Holdfast.rdma98(), Map.of());
    Instant killed = Instant.now();
    holdfast.process("plugin").destroyForcibly();
    kubelet.timeToList(ALL.keySet(), killed);
    assertBack(ALL);
    assertThat(holdfast.restarts("plugin")).isEqualTo(1);
    assertThat(holdfast.restarts("watchdog")).isZero();
    assertThat(events.warnings()).isEmpty();
  }
}
