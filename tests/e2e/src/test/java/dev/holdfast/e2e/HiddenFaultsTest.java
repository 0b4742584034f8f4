package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.Wait;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Ways to a node that is broken while its counts, or its pod, look well. Each ends served or in an
 * alarm.
 */
class HiddenFaultsTest extends ConditionTestBase {
  @Test
  void anEditDoesNotEndTheAlarmOfALinkThatIsDown() {
    deployAfresh(BOTH, VARIABLES);
    lab.host().function("0000:3b:00.0").carrier("ens24np0", false);
    assertAlert("DevicesMissing", POOL, "is down");
    holdfast.setConfig(Map.of("rdma.json", rdma(64)));
    assertAlert("DevicesMissing", POOL, "is down", "expected 64");
    assertThat(events.reasons()).doesNotContain("ResourceRestored");

    lab.host().function("0000:3b:00.0").carrier("ens24np0", true);
    assertThat(events.awaitOne("ResourceRestored")).contains("kubelet 64");
    assertBack(Map.of(POOL, 64));
    awaitNoAlert();
  }

  @Test
  void typosKeepPoolsInUseAndAlarmUntilTheyAreCorrected() {
    deployAfresh(BOTH, VARIABLES);
    String holder = pods.run(Map.of(POOL, 1, VFS, 1));
    holdfast.setConfig(
        Map.of(
            "rdma.json",
            rdma(63).replace("rdmaHcaMax", "rdmaHcaMx"),
            "sriov.json",
            vfio("vfio_pci")));
    events.awaitWith("ConfigRejected", POOL, "rdmaHcaMax is 0 or missing");
    events.awaitWith("ConfigRejected", VFS, "vfio_pci");
    assertThat(holdfast.status().text()).contains("rdmaHcaMx", "Something is wrong");
    kubelet.awaitCounts(Map.of(POOL, 63, VFS, 2));
    // It stays: a deleted pod would hold its VF, and be named, for as long as it takes to end.
    String second = pods.run(Map.of(POOL, 1, VFS, 1));

    holdfast.setConfig(BOTH);
    Wait.until("all to be well", () -> holdfast.status().status() == 0);

    holdfast.setConfig(Map.of("rdma.json", rdma(63)));
    assertAlert("ResourceWithdrawn", VFS, "default/" + holder, "default/" + second);
  }

  @Test
  void aNewNodeWhoseLinkIsDownAlarms() {
    lab.host().function("0000:3b:00.0").carrier("ens24np0", false);
    deployAfresh(BOTH, VARIABLES);
    assertAlert("DevicesMissing", POOL, "is down");
    assertCondition("DevicesMissing");
  }

  @Test
  void aPluginThatKeepsCrashingAlarmsThoughItIsBackEachTime() {
    deployAfresh(BOTH, Map.of("WATCHDOG_NODE_CONDITION", "true"));
    for (int i = 0; i < 2; i++) {
      Wait.until("all to be well", () -> holdfast.status().status() == 0);
      holdfast.process("plugin").destroyForcibly();
      kubelet.awaitCounts(Map.of(POOL, 0));
    }
    assertAlert("PluginDown", "keeps crashing");
    assertCondition("PluginDown");
    assertBack(Map.of(POOL, 63));
  }
}
