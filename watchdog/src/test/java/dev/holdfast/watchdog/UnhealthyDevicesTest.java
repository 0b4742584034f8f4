package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.status.AdminSocket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The watchdog alone, beside another vendor's plugin that marks devices Unhealthy. */
@EnabledOnOs(OS.LINUX)
class UnhealthyDevicesTest {
  private static final String GPU = "vendor.io/gpu";
  private static final String METRIC =
      "holdfast_device_fault{resource=\"vendor.io/gpu\",device=\"3\",interface=\"\",state=\"unhealthy\"}"
          + " 1";

  private GuardedNode node;
  private OtherPlugin plugin;

  @BeforeEach
  void setUp(@TempDir Path root) throws IOException {
    node = new GuardedNode(root);
    node.variables.put("WATCHDOG_EXPECT", GPU + "=4");
    node.variables.put("WATCHDOG_POD_EVENTS", "true");
    node.variables.put("WATCHDOG_DELETE_PODS", GPU + "=vendor/app=plugin");
    node.api.addPod("plugin-1");
    plugin = node.plugin("gpu.sock", GPU);
    node.api.setCapacity(GPU, "4");
    node.kubelet.admit("lucky", GPU, "0");
    node.kubelet.admit("trainer", GPU, "2", "3");
  }

  @AfterEach
  void tearDown() {
    node.close();
  }

  @Test
  void theDeviceAndItsPodAreNamedAlsoAfterARestartAndNothingIsDeleted() throws IOException {
    node.start();
    setHealthy(3);
    assertThat(node.skipTo("DevicesMissing"))
        .contains("the device 3 is no longer healthy", "Pods affected: default/trainer.");
    Wait.until("the pod's event", () -> !podEvents().isEmpty());
    assertThat(podEvents().getFirst().get("regarding").textFields())
        .containsEntry("name", "trainer")
        .containsEntry("uid", "uid-trainer");
    assertThat(node.status()).contains("the device 3 is no longer healthy; pods: default/trainer");
    assertThat(node.page("/status?output=json") + node.page("/status") + node.metrics())
        .contains(METRIC, "\"unhealthy\"")
        .doesNotContain("trainer");

    node.start();
    passMinutes(30);
    assertThat(node.metrics()).contains(METRIC);
    assertThat(podEvents())
        .allMatch(event -> event.get("regarding", "name").text().equals("trainer"));
    assertThat(node.deletions()).isEmpty();
  }

  @Test
  void aHeldDeviceThatFailedBeforeTheInstallationIsNamed() throws IOException {
    setHealthy(3);
    node.start();
    Wait.until(
        "the device", () -> node.status().contains("the device 3 is no longer healthy; pods"));
  }

  @Test
  void aPodWhoseDeviceNodeIsGoneIsToldAndOneThatHasEndedIsNot() throws IOException {
    FakeHost host = new FakeHost(Path.of(node.variables.get("HOLDFAST_HOST_ROOT")));
    host.node("/dev/accel0");
    plugin.giveNode("/dev/accel0");
    node.kubelet.admit("blocked", GPU, "1");
    node.start();
    host.remove("/dev/accel0");
    assertThat(node.skipTo("StaleAllocation"))
        .contains("delete the pod default/blocked", "/dev/accel0, which is gone");
    Wait.until("the pod's event", () -> !podEvents().isEmpty());
    assertThat(podEvents().getFirst().get("note").text())
        .contains("cannot start a container again");

    node.start();
    passMinutes(1);
    assertThat(node.api.reasons()).doesNotContain("PluginRecovered");
    node.kubelet.release("blocked");
    node.skipTo("PluginRecovered");
  }

  @Test
  void withoutTheHostsDevNoNodeIsGone() throws IOException {
    plugin.giveNode("/dev/accel0");
    node.kubelet.admit("fine", GPU, "1");
    node.start();
    passMinutes(2);
    assertThat(node.status()).contains("All is well");
  }

  @Test
  void forgetSaysThatItCannotChangeADeclaredCount() throws IOException {
    node.start();
    setHealthy(3);
    node.skipTo("DevicesMissing");
    AdminSocket.Reply reply = forget();
    assertThat(reply.text()).contains("WATCHDOG_EXPECT still says what " + GPU);
    assertThat(reply.status()).isEqualTo(1);
  }

  @Test
  void anEntryThatNeverAppliesIsAnEvent() throws IOException {
    node.variables.put("WATCHDOG_EXPECT", GPU + "=4," + GPU + "=3@degraded");
    node.start();
    assertThat(node.await("ConfigRejected"))
        .contains("an entry for " + GPU + " that never applies");
  }

  @Test
  void aLostStreamIsNoFailureOfTheDevices() throws IOException {
    node.variables.remove("WATCHDOG_DELETE_PODS");
    node.start();
    node.kubelet.cutStream(GPU);
    node.skipTo("ResourceLost");
    passMinutes(2);
    assertThat(node.api.reasons()).containsOnly("ResourceLost");
  }

  @Test
  void withTheSettingThePluginIsRestartedOnceForEachDevice() throws IOException {
    node.variables.put("WATCHDOG_DELETE_UNHEALTHY_AFTER", "10m");
    node.start();
    setHealthy(3);
    assertThat(node.skipTo("DevicesMissing")).contains("will be deleted if this lasts for 10m");
    passMinutes(8);
    assertThat(node.deletions()).isEmpty();
    passMinutes(3);
    assertThat(node.await("PluginRestarted")).contains("the device 3", "plugin-1 was deleted");
    setHealthy(4);
    assertThat(node.skipTo("ResourceRestored")).contains("after its plugin's pod was deleted");

    node.start();
    setHealthy(3);
    passMinutes(90);
    assertThat(node.await("DevicesMissing")).contains("restarted for this once");
    // A restart for the second device would offer the first again.
    setHealthy(2);
    passMinutes(30);
    assertThat(node.status()).contains("restarted for this once");

    assertThat(forget().status()).as("forget, while the device has failed").isEqualTo(1);
    passMinutes(30);
    assertThat(node.deletions()).hasSize(1);
    setHealthy(4);
    node.skip(Duration.ofSeconds(2));
    assertThat(forget().text()).contains("may be restarted again");
    setHealthy(3);
    passMinutes(30);
    assertThat(node.deletions()).hasSize(2);
  }

  @Test
  void aRestartDoesNotOfferADeviceAgainWhoseLossWasAccepted() throws IOException {
    node.variables.put("WATCHDOG_EXPECT", GPU + "=max");
    node.variables.put("WATCHDOG_DELETE_UNHEALTHY_AFTER", "10s");
    node.start();
    setHealthy(3);
    node.skipTo("PluginRestarted");
    assertThat(forget().text()).doesNotContain("restarted again");
    node.skipTo("ResourceRestored");
    setHealthy(2);
    passMinutes(10);
    assertThat(node.status()).contains("the device 2 is no longer healthy");
    assertThat(node.deletions()).hasSize(1);
  }

  @Test
  void aFailedDeviceStaysNamedWhileItsPluginIsLost() throws IOException {
    node.variables.remove("WATCHDOG_DELETE_PODS");
    node.start();
    setHealthy(3);
    node.skipTo("DevicesMissing");
    node.kubelet.cutStream(GPU);
    node.skipTo("ResourceLost");
    assertThat(node.metrics()).contains(METRIC).containsOnlyOnce("holdfast_device_fault{");
  }

  @Test
  void theRestartsOfFormatVersion1AreRemembered() throws IOException {
    Path state = Files.createDirectories(Path.of(node.variables.get("HOLDFAST_STATE_DIR")));
    Files.copy(Samples.path("state-v1/devices.json"), state.resolve("devices.json"));
    node.variables.put("WATCHDOG_DELETE_UNHEALTHY_AFTER", "1m");
    setHealthy(3);
    node.start();
    assertThat(node.skipTo("DevicesMissing")).contains("restarted for this once");
  }

  @Test
  void devicesThatThePluginNoLongerListsAreNoReasonToRestartIt() throws IOException {
    node.variables.put("WATCHDOG_DELETE_UNHEALTHY_AFTER", "1m");
    node.api.setCapacity(GPU, "3");
    setHealthy(3);
    node.start();
    node.skipTo("DevicesMissing");
    passMinutes(5);
    assertThat(node.deletions()).isEmpty();
  }

  @Test
  void aSpentBudgetRestartsNothing() throws IOException {
    node.variables.put("WATCHDOG_DELETE_UNHEALTHY_AFTER", "10s");
    node.variables.put("WATCHDOG_RESTART_BUDGET", "0");
    node.start();
    setHealthy(3);
    node.skipTo("RepairBudgetSpent");
    assertThat(node.deletions()).isEmpty();
  }

  @Test
  void aDeletionThatFailedIsTriedAgain() throws IOException {
    node.variables.put("WATCHDOG_DELETE_UNHEALTHY_AFTER", "10s");
    node.api.forbid("/pods");
    node.start();
    setHealthy(3);
    assertThat(node.skipTo("PluginDown")).contains("No pod was deleted");
    node.api.forbid("");
    node.skipTo("PluginRestarted");
  }

  @Test
  void refusedPodEventsAreAnAlarmAndHoldUpNoOtherEvent() throws IOException {
    node.api.forbid("events.k8s.io");
    node.start();
    setHealthy(3);
    node.skipTo("DevicesMissing");
    assertThat(node.skipTo("PluginDegraded")).contains("may not write events on pods", "podEvents");
    Wait.until("an empty queue", () -> node.metrics().contains("holdfast_events_waiting 0"));
  }

  @Test
  void withoutTheSettingNoEventIsWrittenOnAPod() throws IOException {
    node.variables.remove("WATCHDOG_POD_EVENTS");
    node.start();
    setHealthy(3);
    node.skipTo("DevicesMissing");
    setHealthy(4);
    node.skipTo("ResourceRestored");
    assertThat(Stream.concat(node.api.requests().stream(), node.api.dryRuns().stream()))
        .noneMatch(request -> request.contains("events.k8s.io"));
  }

  private AdminSocket.Reply forget() throws IOException {
    Path control = Path.of(node.variables.get("HOLDFAST_CONTROL_SOCKET"));
    return AdminSocket.ask(AdminSocket.beside(control), "forget " + GPU);
  }

  private void setHealthy(int count) {
    plugin.setHealthy(count);
    Wait.until("the list", () -> node.kubelet.healthy(GPU) == count);
    node.api.setAllocatable(GPU, Integer.toString(count));
  }

  private void passMinutes(int minutes) {
    for (int i = 0; i < Math.min(minutes, 3); i++) {
      node.skip(Duration.ofMinutes(minutes).dividedBy(Math.min(minutes, 3)));
    }
  }

  private List<JsonValue> podEvents() {
    return node.api.events().stream().filter(event -> event.get("regarding").isPresent()).toList();
  }
}
