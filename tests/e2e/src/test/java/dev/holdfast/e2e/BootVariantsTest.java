package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Reboots in which something else goes wrong too. */
class BootVariantsTest extends RebootTestBase {
  @AfterEach
  void requireTheExit() {
    boot.awaitExit();
    startVendor();
  }

  @Test
  void theVfsAppearAMinuteLateAndTheKubeletRestartsMeanwhile() {
    List<Before> all = runOneOfEach();
    reboot(() -> VFS.forEach(vf -> lab.host().function(vf).unplug()));
    assertRunAgain(all.subList(1, all.size()));
    String late = pods.schedule(Map.of(DPDK, 1));
    kubelet.restartWithItsUsualWait(true);
    Wait.holds(
        "the wait",
        Duration.ofMinutes(1),
        () -> pods.containerId(all.getFirst().pod()).isEmpty() && pods.failed().isEmpty());
    VFS.forEach(vf -> lab.host().function(vf).plug());
    assertRunAgain(all);
    assertThat(pods.deviceNodes(pods.awaitRunning(late))).hasSize(2);
  }

  @Test
  void theApiServerIsAwayForLongerThanTheTimeoutAndTheKubeletRestartsMeanwhile() {
    List<Before> all = runOneOfEach();
    boot.setTimeout("15s");
    reboot(() -> lab.killComponent("apiserver"));
    assertThat(boot.log()).contains("Waiting up to 15s");
    Wait.holds("the wait", Duration.ofSeconds(20), boot::isRunning);
    kubelet.restart(true);
    lab.restoreControlPlane();
    assertRunAgain(all);
  }

  @Test
  void theClockIsSetBackAndASecondRebootComesBeforeThePluginHasStarted() {
    List<Before> all = runOneOfEach();
    holdfast.process("plugin").destroy();
    Wait.until(
        "the plugin's stop", () -> Files.exists(lab.outside("/var/lib/holdfast/stopped.json")));
    reboot(() ->
        lab.exec("touch", "-d", "1 hour", "/var/lib/kubelet/device-plugins/" + Checkpoint.FILE));
    // The second reboot would admit pods anew that this kubelet has refused, and hide that.
    assertThat(boot.log()).contains("Waiting up to").doesNotContain("not listed");
    Wait.until("the lists", () -> kubelet.count(A) > 0);
    faults.reboot();
    assertRunAgain(all);
  }

  @Test
  void theTopologyManagerAdmitsThePodsAgain() {
    Map<String, Integer> aligned = Map.of(ROCE, 2, EXCLUSIVE, 1);
    lab.exec("sh", "-c", "echo 'topologyManagerPolicy: single-numa-node' >>kubelet.yaml");
    try {
      kubelet.restart(false);
      kubelet.awaitCounts(Map.of(ROCE, 4, EXCLUSIVE, 3, DPDK, 2));
      // These VFs are on a NUMA node that this machine may lack, which shows that the policy is on.
      if (Files.notExists(Path.of("/sys/devices/system/node/node1"))) {
        assertThat(pods.awaitAdmission(pods.create(Map.of(DPDK, 1))).get("reason").text())
            .isEqualTo("TopologyAffinityError");
        pods.deleteAll();
      }
      List<Before> all =
          List.of(before(pods.run(aligned)), before(pods.runUnder("Deployment", aligned)));
      reboot(() -> {});
      assertRunAgain(all);
    } finally {
      lab.exec("sed", "-i", "/topologyManagerPolicy/d", "kubelet.yaml");
      kubelet.restart(false);
    }
  }

  @Test
  void aPodWhoseSharedSlotHasLeftTheListStartsAndDelaysNoOther() {
    String first = runWithASlotFrom(2);
    try {
      setRdmaConfig(Samples.text("user-configs/rdma-98.json").replace("1000", "2"));
      kubelet.awaitCounts(Map.of(A, 2));
      List<Before> both = List.of(before(first), before(pods.run(Map.of(A, 1))));
      reboot(() -> {});
      Wait.until("the plugin", () -> !holdfast.processes("plugin").isEmpty());
      Instant pluginStarted = Instant.now();

      assertRunAgain(both);
      // The plugin leaves a pool that lacks a held device to holdfast-boot for 2 minutes.
      assertThat(Duration.between(pluginStarted, Instant.now())).isLessThan(Duration.ofMinutes(1));
      events.awaitWith("PodsKept", A);
      awaitNoAlert();
      assertThat(events.reasons()).doesNotContain("ResourceLost", "StaleAllocation");
    } finally {
      setRdmaConfig(Samples.text("user-configs/rdma-98.json"));
    }
    kubelet.awaitCounts(Map.of(A, 1000));
  }

  /** The kubelet picks any of the 1,000 slots, so the first pod nearly always has such a one. */
  private String runWithASlotFrom(int lowest) {
    while (true) {
      String pod = pods.run(Map.of(A, 1));
      if (kubelet.holdings().stream()
          .filter(held -> held.pod().equals("default/" + pod))
          .anyMatch(held -> Integer.parseInt(held.ids().getFirst()) >= lowest)) {
        return pod;
      }
      pods.deleteAll();
    }
  }

  private void setRdmaConfig(String text) {
    helm.upgrade("holdfast", Map.of("rdma.json", text), "");
    holdfast.syncConfig();
  }
}
