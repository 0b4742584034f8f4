package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Wait;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The watchdog alone reconnects two vendors' plugins, which never register twice. */
class GuardReconnectTest extends GuardTestBase {
  private static final String GPU = "vendor.example/gpu";
  private static final String NIC = "other.example/nic";

  @BeforeAll
  void deploy() {
    vendor.deploy("gpu", "once", GPU + "=8");
    vendor.deploy("nic", "registry", NIC + "=8");
    kubelet.awaitCounts(Map.of(GPU, 8, NIC, 8));
    install(
        Map.of(),
        "--set mode=watchdog-only --set watchdog.reconnect={%s=plain-gpu.sock,%s=registry}"
            .formatted(GPU, NIC));
  }

  @ParameterizedTest
  @ValueSource(strings = {GPU, NIC})
  void aCutStreamAndThenADisplacementAreRepairedWithNoRestart(String resource) {
    ProcessHandle plugin = vendor.process(resource);
    faults.cutStreams(plugin);
    events.awaitWith("PluginReconnected", resource, "restarted when convenient");
    assertServed(resource, 8);
    events.awaitWith("ResourceRestored", resource);

    faults.displace(resource);
    assertServed(resource, 8);
    assertThat(vendor.process(resource)).isEqualTo(plugin);
    assertThat(holdfast.status().text()).contains(resource + " was reconnected");
    Wait.until(
        "no link",
        () -> lab.exec("find", Lab.DEFAULT_ROOT + "/device-plugins", "-type", "l").isBlank());
  }

  @Test
  void frozenPluginsKeepTheirAlarmAndStayAtZeroUnderANewWatchdog() {
    List<ProcessHandle> plugins = List.of(vendor.process(GPU), vendor.process(NIC));
    try {
      plugins.forEach(faults::freeze);
      events.awaitWith("PluginDown", GPU, "frozen");
      events.awaitWith("PluginDown", NIC, "frozen");
      lab.kubectl("rollout restart daemonset -n kube-system");
      holdfast.awaitRollout();
      Wait.until(
          "the new watchdog to see the freeze",
          () -> holdfast.status().text().contains("in the registry does not answer"));
      assertThat(events.reasons()).containsOnly("PluginDown");
      // The chart turns on watchdog.syncAllocatable from Kubernetes 1.30.
      if (Lab.minor() >= 30) {
        Wait.until(
            "the Node to show no device",
            () -> kubelet.allocatable(GPU) == 0 && kubelet.allocatable(NIC) == 0);
      }
    } finally {
      plugins.forEach(faults::thaw);
    }
    for (String resource : List.of(GPU, NIC)) {
      events.awaitWith("ResourceRestored", resource);
      assertServed(resource, 8);
    }
  }
}
