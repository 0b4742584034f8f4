package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One of Holdfast's two processes is killed or frozen. */
class ProcessFaultsTest extends LabTestBase {
  private static final Map<String, Integer> ALL = Holdfast.RDMA_98;

  @BeforeEach
  void deploy() {
    deployAfresh(Holdfast.rdma98(), Map.of());
  }

  @AfterEach
  void deletePods() {
    pods.deleteAll();
  }

  @Test
  void aKilledWatchdogReturnsAndThePluginServesThroughout() {
    holdfast.process("watchdog").destroyForcibly();
    assertBack(ALL);
    Wait.until(
        "the watchdog to return",
        () -> holdfast.restarts("watchdog") == 1 && holdfast.status().status() == 0);
    faults.displace(A);
    assertBack(ALL);
    assertThat(holdfast.restarts("plugin")).isZero();
  }

  @Test
  void aFrozenPluginIsKilledSoThatPodsStartAgain() {
    faults.freeze(holdfast.process("plugin"));
    String devicePod = pods.create(Map.of(A, 1));
    String plainPod = pods.create(Map.of());
    pods.awaitRunning(plainPod);
    assertThat(events.awaitOne("PluginRestarted")).contains("has not answered", "killed");
    // Its Allocate was in flight, and the kubelet never retries one.
    assertThat(pods.awaitAdmission(devicePod).get("reason").text())
        .isEqualTo("UnexpectedAdmissionError");
    Wait.until("the plugin's restart", () -> holdfast.restarts("plugin") == 1);
    assertBack(ALL);
    assertThat(holdfast.sockets()).hasSize(ALL.size());
  }

  @Test
  void aPluginThatHangsBeforeItListensIsKilled() throws IOException {
    ProcessHandle first = holdfast.process("plugin");
    Path stat =
        Path.of("/proc/" + holdfast.process("watchdog").pid() + "/root/run/holdfast/plugin.stat");
    String old = Files.readString(stat);
    first.destroyForcibly();
    // The next process writes that file first, and listens half a second later.
    AtomicReference<ProcessHandle> next = new AtomicReference<>(first);
    Wait.until(
        "the next process",
        Duration.ofMillis(5),
        () ->
            !next.updateAndGet(
                    last -> holdfast.processes("plugin").stream().findFirst().orElse(last))
                .equals(first));
    Wait.until(
        "its stat file",
        Duration.ofMillis(2),
        () -> !List.of(old, "").contains(Files.readString(stat)));
    faults.freeze(next.get());
    assertThat(events.awaitOne("PluginRestarted")).contains("without listening", "killed");
    assertBack(ALL);
  }

  @Test
  void aKilledPluginReturnsWithOneRestart() {
    Instant killed = Instant.now();
    holdfast.process("plugin").destroyForcibly();
    kubelet.timeToList(ALL.keySet(), killed);
    assertBack(ALL);
    assertThat(holdfast.restarts("plugin")).isEqualTo(1);
    assertThat(holdfast.restarts("watchdog")).isZero();
    assertThat(events.warnings()).isEmpty();
  }
}
