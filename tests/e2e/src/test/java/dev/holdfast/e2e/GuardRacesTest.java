package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The plugin or the kubelet restarts between the watchdog's call to the plugin and its Register.
 */
class GuardRacesTest extends GuardTestBase {
  private static final String GPU = "vendor.example/gpu";
  private static final String NIC = "other.example/nic";

  @BeforeAll
  void deploy() {
    install(
        Map.of(),
        "--set mode=watchdog-only,watchdog.pollInterval=1s --set watchdog.reconnect={%s=gpu-*,%s=registry}"
            .formatted(GPU, NIC));
  }

  @AfterEach
  void forgetThePlugin() {
    holdfast.command("forget").orThrow();
  }

  @Test
  void aPluginThatRestartsEndsServedAndItsLaterLossIsNoticed() {
    Path socket = lab.pluginDir().resolve("gpu-old");
    try (OtherPlugin old = OtherPlugin.serving(socket, GPU, 8)) {
      loseAndThen(old, GPU, () -> Trees.delete(socket));
      Wait.until("the reconnect to begin", Duration.ofMillis(50), () -> Files.notExists(socket));
    }
    // The kubelet goes on dialling the old socket, and at last forgets the new plugin's client.
    try (OtherPlugin next = OtherPlugin.serving(socket.resolveSibling("gpu-new"), GPU, 8)) {
      // Up to 1.24 the kubelet answers Register before it dials, so that call does not fail.
      if (Lab.minor() > 24) {
        awaitSecondReconnect(GPU);
      } else {
        events.awaitWith("ResourceRestored", GPU);
      }
      assertServedAndWatched(next, GPU);
    }
  }

  @Test
  void afterAKubeletRestartThePluginEndsServedAndItsLaterLossIsNoticed() {
    Path socket = lab.outside(lab.kubeletRoot() + "/plugins_registry/nic.sock");
    try (OtherPlugin plugin = new OtherPlugin(socket, NIC, OtherPlugin.numbered(8))) {
      plugin.listen();
      CountDownLatch killed = new CountDownLatch(1);
      loseAndThen(
          plugin,
          NIC,
          () -> {
            lab.killComponent("kubelet");
            killed.countDown();
          });
      Wait.until("the kubelet's end", () -> killed.getCount() == 0);
      kubelet.start();
      awaitSecondReconnect(NIC);
      assertServedAndWatched(plugin, NIC);
    }
  }

  private void loseAndThen(OtherPlugin plugin, String resource, Runnable duringReconnect) {
    kubelet.awaitCounts(Map.of(resource, 8));
    Wait.until(
        "the watchdog to see it",
        () -> holdfast.status().text().matches("(?s).*" + resource + " +8 .*"));
    plugin.onNextConnection(duringReconnect);
    plugin.endStreams();
  }

  private void awaitSecondReconnect(String resource) {
    events.awaitWith("ResourceLost", resource, "was not registered");
    events.awaitWith("PluginReconnected", resource, "a later loss");
  }

  private void assertServedAndWatched(OtherPlugin plugin, String resource) {
    assertServed(resource, 8);
    events.clear();
    plugin.endStreams();
    events.awaitWith("PluginReconnected", resource, "lost its stream");
    assertServed(resource, 8);
  }
}
