package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.PlainPluginPod;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The watchdog alone, beside a plugin that never registers twice. */
class GuardedPluginTest extends LabTestBase {
  private static final String GPU = "vendor.example/gpu";
  private static final String MANIFEST = "watchdog-only.yaml";

  private PlainPluginPod vendor;

  @BeforeAll
  void deployTwoVendorPlugins() {
    vendor = new PlainPluginPod(lab);
    vendor.deploy("gpu", "once", GPU + "=8");
    vendor.deploy("bystander", "once", "vendor.example/other=8");
    kubelet.awaitCounts(Map.of(GPU, 8, "vendor.example/other", 8));

    lab.apply(
        Unchecked.get(() ->
                Files.readString(Samples.root().resolve("deploy/optional/delete-pod-rbac.yaml")))
            .replace("gpu-operator", PlainPluginPod.NAMESPACE));
  }

  @Test
  void aLostPluginsPodIsDeletedOnlyOnceThatIsSetUp() {
    String gpuPod = vendor.podUid("gpu");
    String bystander = vendor.podUid("bystander");
    guard(Map.of());
    faults.cutStreams(vendor.process(GPU));
    assertThat(events.awaitOne("ResourceLost"))
        .contains(GPU, "lost its stream", "expected 8", "kubelet 0", "Nothing is done");
    assertThat(vendor.podUid("gpu")).isEqualTo(gpuPod);

    holdfast.remove();
    holdfast.apply(
        MANIFEST,
        Map.of(),
        variables(
            Map.of(
                "WATCHDOG_DELETE_POD_NAMESPACE",
                PlainPluginPod.NAMESPACE,
                "WATCHDOG_DELETE_POD_SELECTOR",
                "app=gpu",
                "WATCHDOG_STARTUP_GRACE",
                "1s")));
    assertThat(events.awaitOne("PluginRestarted"))
        .contains(GPU, "The pod vendor/gpu-", "was deleted");
    assertBack(Map.of(GPU, 8));
    events.awaitOne("ResourceRestored");
    assertThat(vendor.podUid("gpu")).isNotEqualTo(gpuPod);
    assertThat(vendor.podUid("bystander")).isEqualTo(bystander);
  }

  @Test
  void sickHardwareRaisesDevicesMissingAndNothingIsDeleted() {
    String gpuPod = vendor.podUid("gpu");
    Wait.until("the Node to show the GPUs", () -> kubelet.allocatable(GPU) == 8);
    guard(
        Map.of(
            "WATCHDOG_DELETE_POD_NAMESPACE",
            PlainPluginPod.NAMESPACE,
            "WATCHDOG_DELETE_POD_SELECTOR",
            "app=gpu"));
    vendor.setHealthy(7);
    assertThat(events.awaitOne("DevicesMissing")).contains(GPU, "7 healthy devices", "expected 8");
    vendor.setHealthy(0);
    Wait.until("the second alert", () -> events.of("DevicesMissing").size() == 2);
    vendor.setHealthy(8);
    events.awaitOne("ResourceRestored");
    assertBack(Map.of(GPU, 8));
    assertThat(events.warnings()).extracting(Events.Event::reason).containsOnly("DevicesMissing");
    assertThat(vendor.podUid("gpu")).isEqualTo(gpuPod);
  }

  @Test
  void itIsQuietWhilePausedAndAboutHardwareThatTheNodeLacks() {
    lab.kubectl("annotate node " + Lab.NODE + " holdfast.dev/pause=true");
    guard(Map.of());
    Wait.until(
        "the pause to be seen", () -> holdfast.page("/metrics").contains("holdfast_paused 1"));
    vendor.setHealthy(7);
    Wait.holds("no event", Duration.ofSeconds(8), () -> events.all().isEmpty());
    lab.kubectl("annotate node " + Lab.NODE + " holdfast.dev/pause-");
    events.awaitOne("DevicesMissing");
    vendor.setHealthy(8);
    events.awaitOne("ResourceRestored");
    assertThat(events.all())
        .extracting(Events.Event::message)
        .allMatch(message -> message.contains(GPU));
  }

  private void guard(Map<String, String> more) {
    holdfast.remove();
    holdfast.apply(MANIFEST, Map.of(), variables(more));
    holdfast.awaitRollout();
  }

  private static Map<String, String> variables(Map<String, String> more) {
    // The fake host's four ConnectX ports and their four VFs take the place of eight GPUs.
    Map<String, String> variables =
        new HashMap<>(
            Map.of(
                "WATCHDOG_EXPECT",
                GPU + "=pci:15b3:02,nvidia.com/gpu=pci:10de:03",
                "WATCHDOG_NODE_GRACE",
                "12s"));
    variables.putAll(more);
    return variables;
  }
}
