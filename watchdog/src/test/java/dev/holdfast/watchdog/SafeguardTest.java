package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.observe.NodeView;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Safeguards that cannot work, over real sockets. */
@EnabledOnOs(OS.LINUX)
@Execution(ExecutionMode.CONCURRENT)
class SafeguardTest {
  private static final String GPU = "vendor.io/gpu";

  private GuardedNode node;

  @BeforeEach
  void setUp(@TempDir Path root) throws IOException {
    node = new GuardedNode(root);
    node.variables.put("WATCHDOG_SYNC_ALLOCATABLE", "true");
    node.plugin("gpu.sock", GPU);
  }

  @AfterEach
  void tearDown() {
    node.close();
  }

  @Test
  void aTokenThatIsRefusedShowsAtOnceThoughTheWatchGoesOn() throws IOException {
    node.start();
    assertThat(node.status()).contains("All is well");
    node.api.revokeToken();
    assertThat(node.status()).contains("may not write events", "401", "delete this pod");
    node.skip(Duration.ofSeconds(35));
    assertThat(node.metrics())
        .contains("holdfast_api_server_up 1", fault("events_refused"), fault("node_write_refused"));

    node.api.rotateToken();
    node.skipTo("PluginRecovered");
    assertThat(node.status()).contains("All is well");
  }

  @Test
  void aNodeWriteThatWouldBeRefusedIsFoundBeforeOneIsNeededAndOutlastsTheWatchdog()
      throws IOException {
    node.api.forbid("PATCH /api/v1/nodes");
    node.start();
    assertThat(node.skipTo("PluginDegraded")).contains("403", "patch on nodes/status");
    node.start();
    assertThat(node.metrics()).contains(fault("node_write_refused"));
    assertThat(node.api.requests()).noneMatch(request -> request.startsWith("PATCH /api/v1/nodes"));
  }

  @Test
  void aRealWriteThatIsRefusedRaisesTheAlarmWithNobodyAsking() throws IOException {
    node.start();
    node.status();
    node.api.forbid("PATCH /api/v1/nodes");
    node.kubelet.cutStream(GPU);
    Wait.until(
        "the refusal", () -> node.page("/status").contains("cannot write the Node's status"));
  }

  @Test
  void thePortsStatusTriesTheWritesButAtMostEveryTenSeconds() throws IOException {
    node.start();
    node.skip(Duration.ofSeconds(10));
    node.api.revokeToken();
    assertThat(node.page("/status")).contains("may not write events");

    node.api.rotateToken();
    Wait.until("the new token", () -> node.status().contains("All is well"));
    int dryRuns = node.api.dryRuns().size();
    for (int i = 0; i < 20; i++) {
      assertThat(node.page("/status")).contains("All is well");
    }
    assertThat(node.api.dryRuns()).hasSizeLessThanOrEqualTo(dryRuns + 2);
  }

  @Test
  void aNodeThatMayNotBeReadRaisesAnAlarmButAnOutageDoesNot() throws IOException {
    node.start();
    node.api.setDown(true);
    Wait.until("the outage", () -> node.metrics().contains("holdfast_api_server_up 0"));
    node.skip(Duration.ofMinutes(1));
    assertThat(node.metrics()).doesNotContain("node_read_refused");

    node.api.forbid("GET /api/v1/nodes");
    node.api.setDown(false);
    assertThat(node.skipTo("PluginDegraded")).contains("403", "list and watch on nodes");
    assertThat(node.metrics()).contains(fault("node_read_refused"));
    node.api.forbid("");
    node.skipTo("PluginRecovered");
  }

  @Test
  void aPauseStopsEveryWrite() throws IOException {
    node.api.annotate(NodeView.PAUSE_ANNOTATION, "true");
    node.start();
    node.status();
    node.kubelet.cutStream(GPU);
    node.skip(Duration.ofMinutes(10));
    assertThat(node.status()).contains("is paused");
    assertThat(node.api.requests()).allMatch(request -> request.startsWith("GET"));
    assertThat(node.api.dryRuns()).isEmpty();

    node.api.annotate(NodeView.PAUSE_ANNOTATION, "false");
    node.skipTo("ResourceLost");
  }

  @Test
  void theConditionOfAPausedNodeDoesNotSayThatAllIsWell() throws IOException {
    node.variables.put("WATCHDOG_NODE_CONDITION", "true");
    node.api.annotate(NodeView.PAUSE_ANNOTATION, "true");
    node.start();
    Wait.until("the pause", () -> node.api.condition().get("reason").text().equals("Paused"));
    assertThat(node.api.conditionHistory())
        .extracting(each -> each.get("status").text())
        .containsExactly("Unknown");
  }

  @Test
  void norDoesItAfterThePauseWhileAFaultIsWithinItsGrace() throws IOException {
    node.variables.put("WATCHDOG_NODE_CONDITION", "true");
    node.variables.put("WATCHDOG_POD_RESOURCES_SOCKET", node.registry + "/absent.sock");
    node.api.setCondition("Unknown", "Paused", "An earlier watchdog was paused.");
    node.start();
    node.skipTo("PluginDegraded");
    Wait.until("the alarm", () -> node.api.condition().get("status").text().equals("True"));
    assertThat(node.api.conditionHistory())
        .extracting(each -> each.get("status").text())
        .doesNotContain("False");
  }

  private static String fault(String diagnosis) {
    return "holdfast_node_fault{diagnosis=\"" + diagnosis + "\",reason=\"PluginDegraded\"} 1";
  }
}
