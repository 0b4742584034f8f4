package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Another vendor's plugin marks a device Unhealthy, and calls it healthy only after a restart. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class GuardUnhealthyTest extends GuardTestBase {
  private static final String GPU = "vendor.example/gpu";

  @BeforeAll
  void deploy() {
    vendor.deploy("gpu", "once", GPU + "=2");
    kubelet.awaitAllocatable(Map.of(GPU, 2));
    install(
        Map.of(),
        "--set mode=watchdog-only,watchdog.pollInterval=1s,watchdog.writeSpread=1s"
            + ",watchdog.deleteUnhealthyAfter=8s"
            + deletePod(0, GPU, "gpu"));
  }

  @AfterAll
  void mendTheDevice() {
    vendor.setHealthy(Integer.MAX_VALUE);
  }

  @Test
  @Order(1)
  void theDeviceAndItsPodAreNamedAndThePluginIsRestartedOnce() {
    Map<String, String> holders =
        Stream.generate(() -> pods.run(Map.of(GPU, 1)))
            .limit(2)
            .collect(Collectors.toMap(pod -> pods.variable(pod, "OTHER_PLUGIN_IDS"), pod -> pod));
    String first = vendor.podUid("gpu");

    vendor.setHealthy(1);
    events.awaitWith(
        "DevicesMissing",
        "the device 1 is no longer healthy",
        "Pods affected: default/" + holders.get("1") + ".");
    pods.awaitFailure(holders.get("1"), "the device 1 is no longer healthy");
    events.awaitWith("PluginRestarted", GPU, "was deleted");
    events.awaitWith("ResourceRestored", GPU, "after its plugin's pod was deleted");
    String second = vendor.podUid("gpu");
    assertThat(second).isNotEqualTo(first);

    vendor.setHealthy(1);
    events.awaitWith("DevicesMissing", "restarted for this once");
    Wait.holds(
        "the plugin stays", Duration.ofSeconds(12), () -> vendor.podUid("gpu").equals(second));
    assertThat(pods.failures(holders.get("0"))).isEmpty();
    assertThat(holders.values()).allMatch(pods::isUndisturbed);

    vendor.setHealthy(2);
    pods.deleteAll();
    assertServed(GPU, 2);
  }

  @Test
  @Order(2)
  void aPodWhoseContainerCannotRestartForADeviceNodeIsTold() {
    String resource = "vendor.example/accel";
    lab.host().node("/dev/accel0");
    lab.addDeviceNodes();
    try (OtherPlugin plugin =
        OtherPlugin.serving(lab.pluginDir().resolve("accel.sock"), resource, 1)) {
      plugin.giveNode("/dev/accel0");
      kubelet.awaitAllocatable(Map.of(resource, 1));
      String pod = pods.run(Map.of(resource, 1));
      lab.exec("sh", "-c", "umount /dev/accel0; rm /dev/accel0");
      Optional<String> old = pods.crash(pod);
      pods.awaitFailure(pod, "/dev/accel0, which is gone");
      assertAlert("StaleAllocation", "default/" + pod);

      lab.addDeviceNodes();
      pods.awaitNewContainer(pod, old);
      awaitNoAlert();
      pods.deleteAll();
    }
  }
}
