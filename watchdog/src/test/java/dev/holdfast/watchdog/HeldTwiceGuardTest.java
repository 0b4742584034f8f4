package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The watchdog alone finds another vendor's device in two pods, over real sockets. */
@EnabledOnOs(OS.LINUX)
class HeldTwiceGuardTest {
  private static final String GPU = "vendor.io/gpu";

  private GuardedNode node;

  @BeforeEach
  void setUp(@TempDir Path root) throws IOException {
    node = new GuardedNode(root);
    node.variables.put("WATCHDOG_EXPECT", GPU + "=4");
    node.plugin("gpu.sock", GPU);
  }

  @AfterEach
  void tearDown() {
    node.close();
  }

  @Test
  void theWarningNamesBothPodsAndEndsWithOneOfThem() throws IOException {
    node.start();
    node.kubelet.admit("first", GPU, "2");
    node.kubelet.admit("second", GPU, "2");
    assertThat(node.skipTo("DeviceHeldTwice"))
        .contains(GPU, "\"2\"", "default/first", "default/second");
    assertThat(node.metrics())
        .contains("holdfast_node_fault{diagnosis=\"held_twice\",reason=\"DeviceHeldTwice\"} 1")
        .doesNotContain("default/first", "default/second");

    node.kubelet.release("second");
    assertThat(node.skipTo("PluginRecovered")).contains("two pods hold the same device");
    Wait.until("the metric to go", () -> !node.metrics().contains("held_twice"));
    assertThat(node.api.reasons()).containsExactly("DeviceHeldTwice", "PluginRecovered");
  }

  @Test
  void withoutThePodResourcesSocketThePodsGoByTheirUids(@TempDir Path empty) throws IOException {
    node.variables.put("WATCHDOG_POD_RESOURCES_SOCKET", empty.resolve("kubelet.sock").toString());
    node.kubelet.admit("first", GPU, "2");
    node.kubelet.admit("second", GPU, "2");
    node.start();
    assertThat(node.skipTo("DeviceHeldTwice"))
        .contains("the pod with the UID uid-first and the pod with the UID uid-second");
    assertThat(node.metrics()).doesNotContain("uid-first");
  }

  @Test
  void neitherAnUnguardedResourceNorAPodThatWentBeforeTheStartAlerts() throws IOException {
    node.plugin("nic.sock", "other.io/nic");
    node.kubelet.admit("a", "other.io/nic", "0");
    node.kubelet.admit("b", "other.io/nic", "0");
    node.kubelet.admit("first", GPU, "2");
    node.kubelet.admit("second", GPU, "2");
    node.kubelet.release("second");
    node.start();
    for (int i = 0; i < 5; i++) {
      node.skip(Duration.ofSeconds(10));
    }
    assertThat(node.status()).doesNotContain("the same device");
    assertThat(node.api.reasons()).isEmpty();
  }
}
