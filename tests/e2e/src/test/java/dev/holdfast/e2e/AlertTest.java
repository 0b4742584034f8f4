package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What the watchdog says, and does not do, when a repair is not the answer. */
class AlertTest extends LabTestBase {
  @Test
  void expectingMoreThanExistsAlertsAndRestartsNothing() {
    deployAfresh(
        Holdfast.rdma98(),
        Map.of("WATCHDOG_EXPECT", A + "=2000, rdma/hca_shared_devices_b=5@some=label"));
    assertThat(events.awaitOne("DevicesMissing")).contains(A, "expected 2000", "sent 1000");
    List<String> sockets = holdfast.sockets();
    Wait.holds(
        "nothing registers again",
        Duration.ofSeconds(10),
        () -> holdfast.sockets().equals(sockets));
    assertThat(events.all()).hasSize(1);
    assertNoRestarts();
    assertBack(Holdfast.RDMA_98);
  }

  @Test
  void aFaultThatNoRepairCuresSpendsTheBudgetAndThenRestartsNoMore() throws InterruptedException {
    deployAfresh(
        Holdfast.rdma98(),
        Map.of("WATCHDOG_RESTART_BUDGET", "1", "WATCHDOG_REREGISTER_LIMIT", "2"));
    AtomicBoolean stop = new AtomicBoolean();
    Thread competitor =
        Thread.ofPlatform()
            .start(() -> {
              while (!stop.get()) {
                Wait.until(
                    "a repair", Duration.ofMillis(100), () -> stop.get() || kubelet.count(A) > 0);
                OtherPlugin.serving(lab.pluginDir().resolve("intruder.sock"), A, 0).close();
              }
            });
    try {
      events.awaitOne("RepairBudgetSpent");
      assertThat(events.awaitOne("PluginRestarted")).contains(A, "failed 2 times", "told to exit");
      assertThat(events.reasons())
          .contains("ResourceLost", "Reregistered")
          .containsSubsequence("PluginRestarted", "RepairBudgetSpent");
      assertThat(events.of("RepairBudgetSpent"))
          .singleElement()
          .extracting(Events.Event::count)
          .isEqualTo(1);
      assertThat(holdfast.restarts("plugin")).isEqualTo(1);

      // The budget outlives the watchdog.
      events.clear();
      holdfast.process("watchdog").destroyForcibly();
      events.awaitOne("RepairBudgetSpent");
      assertThat(events.reasons()).doesNotContain("PluginRestarted");
    } finally {
      stop.set(true);
      competitor.join();
    }
    assertBack(Holdfast.RDMA_98);
    assertThat(holdfast.restarts("plugin")).isEqualTo(1);
  }

  @Test
  void observeModeOnlyReportsADisplacement() {
    deployAfresh(Holdfast.rdma98(), Map.of("WATCHDOG_MODE", "observe"));
    // The pod is Ready once it serves, which can be before the API server has answered.
    Wait.until("all to be well", () -> holdfast.status().status() == 0);
    Shell healthy = holdfast.command("status");
    assertThat(healthy.out()).contains("All is well");
    assertThat(healthy.status()).isZero();

    faults.displace(A);
    assertThat(events.awaitOne("ResourceLost")).contains(A, "Nothing is done");
    Wait.holds("the resource stays lost", Duration.ofSeconds(5), () -> kubelet.count(A) == 0);
    Shell displaced = holdfast.command("status", "--output", "json");
    JsonValue resource =
        Unchecked.get(() -> Json.parse(displaced.out())).get("resources").items().getFirst();
    assertThat(resource.textFields())
        .containsEntry("name", A)
        .containsEntry("diagnosis", "displaced")
        .containsEntry("sent", "1000")
        .containsEntry("kubelet", "0");
    assertThat(displaced.status()).isEqualTo(1);
    assertNoRestarts();
  }

  @Test
  void observeModeOnlyReportsAFrozenPlugin() {
    deployAfresh(
        Holdfast.rdma98(), Map.of("WATCHDOG_MODE", "observe", "WATCHDOG_FROZEN_AFTER", "3s"));
    ProcessHandle plugin = holdfast.process("plugin");

    faults.freeze(plugin);
    assertThat(events.awaitOne("PluginDown")).contains("has not answered", "Nothing is done");
    faults.thaw(plugin);
    assertThat(plugin.isAlive()).isTrue();
    assertNoRestarts();
  }

  @Test
  void aBadThresholdIsNamedAndThePluginStillServes() {
    holdfast.remove();
    holdfast.apply(Holdfast.TWO_CONTAINERS, Holdfast.rdma98(), Map.of("WATCHDOG_NODE_GRACE", "35"));
    Wait.until(
        "the message",
        () ->
            holdfast
                .logs("watchdog")
                .contains("WATCHDOG_NODE_GRACE is \"35\": use a duration with its unit"));
    assertThat(holdfast.logs("watchdog")).doesNotContain("Exception", "at dev.");
    assertBack(Holdfast.RDMA_98);
  }
}
