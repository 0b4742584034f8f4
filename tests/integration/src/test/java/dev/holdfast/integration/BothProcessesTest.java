package dev.holdfast.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.node.SocketNames;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Both programs as processes, on real sockets, against a fake kubelet and API server. */
@EnabledOnOs(OS.LINUX)
@Execution(ExecutionMode.CONCURRENT)
class BothProcessesTest {
  private static final String A = "rdma/a";

  @TempDir Path node;
  private FakeNode fake;
  private FakeKubelet kubelet;
  private FakeApiServer api;
  private Process plugin;

  @BeforeEach
  void start() throws IOException {
    fake = new FakeNode(node, 0);
    kubelet = fake.kubelet;
    api = fake.api;
    api.setAllocatable(A, "4");
    fake.writeConfig("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 4, "ens24np0")));
    fake.variables.putAll(Map.of("WATCHDOG_FROZEN_AFTER", "4s", "WATCHDOG_REREGISTER_LIMIT", "1"));
    fake.start();
    plugin = fake.plugin;
    Wait.until("a good status", () -> status().contains("All is well"));
  }

  @AfterEach
  void stop() {
    fake.close();
  }

  @Test
  void aDisplacementIsRepairedReportedAndCounted() throws IOException {
    OtherPlugin.serving(kubelet.pluginDir().resolve("other.sock"), A, 1).close();
    Wait.until("the events", () -> api.reasons().contains("ResourceRestored"));
    assertThat(api.reasons()).containsExactly("ResourceLost", "Reregistered", "ResourceRestored");
    assertThat(kubelet.serves(A, 4)).isTrue();
    kubelet.hold("trainer", A, "2");
    assertThat(status())
        .contains("displaced: reregister, restored after", "default/trainer (main)  2");
    assertThat(fake.get("/metrics"))
        .contains(
            "holdfast_repairs_total{cause=\"displaced\",action=\"reregister\",outcome=\"restored\"}"
                + " 1\n",
            "holdfast_recovery_duration_seconds_count 1\n",
            "holdfast_allocations_total{resource=\"rdma/a\"} 1\n",
            "holdfast_resource_devices{resource=\"rdma/a\",view=\"kubelet\"} 4\n",
            "holdfast_restart_budget_remaining 3\n");
  }

  @Test
  void aCompetingPluginIsLeftAloneUntilItExits() {
    try (OtherPlugin _ = OtherPlugin.serving(kubelet.pluginDir().resolve("other.sock"), A, 1)) {
      Wait.until("the alert", () -> api.reasons().contains("ResourceContested"));
      assertThat(kubelet.registrations(A)).hasSize(2);
    }
    Wait.until("the repair", () -> kubelet.serves(A, 4));
  }

  @Test
  void aFrozenPluginIsKilled() throws InterruptedException {
    Shell.must("sh", "-c", "kill -STOP " + plugin.pid());
    assertThat(plugin.waitFor()).isEqualTo(128 + 9);
    Wait.until("the event", () -> api.reasons().contains("PluginRestarted"));
  }

  @Test
  void whenRegisteringDoesNotHelpThePluginIsAskedToExit() throws InterruptedException {
    kubelet.setIgnoringLists(true);
    kubelet.cutStream(A);
    assertThat(plugin.waitFor()).isZero();
    assertThat(node.resolve("plugin.log")).content().contains("Exiting at the watchdog's request");
    assertThat(node.resolve("state/budget.json")).content().containsPattern("\\[\\d+]");
  }

  @Test
  void noOutageFailsAProbeAndAnUnknownCountHasNoSample() throws IOException {
    kubelet.stop();
    api.setDown(true);
    Wait.until(
        "status",
        () ->
            status().contains("the kubelet does not listen")
                && status().contains("the Node cannot be seen"));
    assertThat(fake.get("/readyz") + fake.get("/healthz")).isEqualTo("ok\nok\n");
    assertThat(fake.get("/metrics"))
        .contains("holdfast_kubelet_up 0", "holdfast_api_server_up 0")
        .doesNotContain("view=\"kubelet\"", "view=\"node\"");
  }

  @Test
  void sighupReloadsTheConfig() throws Exception {
    // Its time and size stay the same, so only the signal can reveal this change.
    Path file = node.resolve("config/rdma.json");
    Shell.must("sh", "-c", "kill -STOP " + plugin.pid());
    FileTime time = Files.getLastModifiedTime(file);
    Files.setLastModifiedTime(
        Files.writeString(file, Files.readString(file).replace(":4", ":6")), time);
    Shell.must("sh", "-c", "kill -CONT $0; kill -HUP $0", Long.toString(plugin.pid()));
    Wait.until(
        "the new list", () -> kubelet.serves(A, 6) && api.reasons().contains("ConfigApplied"));
  }

  @Test
  void sigtermLeavesNoSocket() throws InterruptedException {
    plugin.destroy();
    assertThat(plugin.waitFor()).isZero();
    assertThat(kubelet.sockets()).containsExactly(SocketNames.KUBELET);
  }

  private String status() {
    FakeNode.Output output = fake.command("status");
    assertThat(output.status() == 0).isEqualTo(output.text().contains("All is well"));
    return output.text();
  }
}
