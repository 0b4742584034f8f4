package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Audit;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The chart keeps the Node's allocatable in step by default. How fast it is, the benchmark says.
 */
class AllocatableTest extends LabTestBase {
  private static final String GPU = "vendor.example/gpu";

  private Helm helm;
  private OtherPlugin vendor;

  @BeforeAll
  void install() {
    helm = Helm.withChartOf(lab, Samples.root());
    startVendor();
    helm.install(
        "holdfast",
        Map.of(
            "rdma.json",
            RdmaConfigs.file(RdmaConfigs.pool("hca_shared_devices_a", 100, "ens24np0"))),
        "--set watchdog.frozenAfter=5m --set watchdog.reconnect={" + GPU + "=gpu.sock}");
    holdfast.awaitRollout();
  }

  @AfterAll
  void uninstall() {
    vendor.close();
    helm.run("uninstall holdfast");
  }

  @Test
  void podsWaitWhileAnotherVendorsPluginIsAwayAndNothingIsWrittenAtRest() {
    awaitNode(GPU, 8);
    Instant start = Instant.now();
    vendor.close();
    awaitNode(GPU, 0);
    List<String> waiting = List.of(pods.schedule(Map.of(GPU, 1)), pods.schedule(Map.of(GPU, 1)));
    Wait.holds("the wait", Duration.ofSeconds(8), () -> waiting.stream().noneMatch(pods::isBound));
    startVendor();
    waiting.forEach(
        pod -> assertThat(pods.variable(pods.awaitRunning(pod), "OTHER_PLUGIN_IDS")).isNotEmpty());
    // The kubelet's own report can come first once, but not twice.
    assertThat(writesSince(start)).isBetween(1L, 4L);

    Instant rest = Instant.now();
    Wait.holds("no write at rest", Duration.ofSeconds(12), () -> writesSince(rest) == 0);
    pods.deleteAll();
  }

  @Test
  void runningPodsLiveAndTheCountReturnsWhateverRestartsWhileAFrozenPluginIsHeldAtZero() {
    String running = pods.run(Map.of(A, 1));
    ProcessHandle plugin = holdfast.process("plugin");
    faults.freeze(plugin);
    awaitNode(A, 0);
    assertThat(kubelet.count(A)).isEqualTo(100);
    holdfast.process("watchdog").destroyForcibly();
    faults.thaw(plugin);
    awaitNode(A, 100);

    Wait.until(
        "the new watchdog",
        () -> holdfast.restarts("watchdog") == 1 && holdfast.status().text().contains(A));
    faults.freeze(plugin);
    awaitNode(A, 0);
    assertThat(kubelet.count(A)).isEqualTo(100);
    kubelet.restart(false);
    // The old kubelet's last report may have restored the count.
    awaitNode(A, 0);
    String waiting = pods.schedule(Map.of(A, 1));
    // A pod that starts shows that the kubelet has admitted the older ones again.
    pods.proveStarts(Map.of());
    faults.thaw(plugin);
    vendor.register();
    assertThat(pods.deviceNodes(pods.awaitRunning(waiting))).isNotEmpty();
    assertThat(pods.isUndisturbed(running)).isTrue();
    pods.deleteAll();
  }

  @Test
  void podsWaitWhileThePluginIsKilled() {
    for (int kill = 0; kill < Repeats.of(1, 3); kill++) {
      awaitNode(A, 100);
      Instant start = Instant.now();
      holdfast.process("plugin").destroyForcibly();
      awaitNode(A, 0);
      assertThat(pods.deviceNodes(pods.awaitRunning(pods.schedule(Map.of(A, 1))))).isNotEmpty();
      assertThat(writesSince(start)).isPositive();
    }
    pods.deleteAll();
  }

  private void startVendor() {
    vendor = OtherPlugin.serving(lab.pluginDir().resolve("gpu.sock"), GPU, 8);
  }

  private void awaitNode(String resource, int count) {
    Wait.until(
        "the Node to show " + count + " of " + resource,
        Duration.ofMillis(50),
        () -> kubelet.allocatable(resource) == count);
  }

  private long writesSince(Instant start) {
    return new Audit(lab)
        .since(start).stream()
            .filter(request -> request.uri().endsWith("/status") && !request.refused())
            .count();
  }
}
