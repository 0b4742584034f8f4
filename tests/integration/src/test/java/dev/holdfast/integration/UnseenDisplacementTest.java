package dev.holdfast.integration;

import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A competitor whose socket wakes nobody, and a watchdog that would not poll for an hour. */
@EnabledOnOs(OS.LINUX)
class UnseenDisplacementTest {
  private static final String A = "rdma/a";

  @Test
  void itsListAndItsExitEachWakeTheWatchdog(@TempDir Path root) throws IOException {
    try (FakeNode node = new FakeNode(root, 4)) {
      node.variables.putAll(Map.of("WATCHDOG_POLL_INTERVAL", "1h", "WATCHDOG_NODE_GRACE", "1h"));
      node.writeConfig("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 10, "ens24np0")));
      node.api.setAllocatable(A, "10");
      node.start();
      // Each wait outlasts the passes that follow a change.
      Wait.holds("it to serve", Duration.ofSeconds(2), () -> node.kubelet.healthy(A) == 10);

      try (OtherPlugin _ =
          OtherPlugin.serving(node.kubelet.pluginDir().resolve(".intruder"), A, 3)) {
        Wait.until("the alert", () -> node.api.reasons().contains("ResourceContested"));
        Wait.holds(
            "the competitor to serve", Duration.ofSeconds(2), () -> node.kubelet.healthy(A) == 3);
      }
      Wait.until("the repair", () -> node.kubelet.serves(A, 10));
    }
  }

  @Test
  void aCompetitorWhoseExitTheKubeletMissesIsRegisteredOver(@TempDir Path root) throws IOException {
    try (FakeNode node = new FakeNode(root, 4)) {
      node.variables.put("WATCHDOG_POLL_INTERVAL", "1h");
      node.writeConfig("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 10, "ens24np0")));
      node.api.setAllocatable(A, "10");
      node.start();
      try (OtherPlugin twin =
          OtherPlugin.serving(node.kubelet.pluginDir().resolve("twin.sock"), A, 10)) {
        twin.failToRegisterAgain();
        Wait.holds(
            "the competitor to answer",
            Duration.ofSeconds(1),
            () -> node.kubelet.allocate(A, "0").containsEnvs("OTHER_PLUGIN_IDS"));
      }
      Wait.until("the repair", () -> node.kubelet.serves(A, 10));
    }
  }
}
