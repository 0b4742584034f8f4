package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.common.process.Launch;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** From the SR-IOV plugin to Holdfast and back, with pods running. */
class MigrationTest extends LabTestBase {
  private static final String DPDK = "intel.com/dpdk";
  private static final List<String> DPDK_IDS = List.of("0000:d8:01.2", "0000:d8:01.3");

  @AfterEach
  void cleanUp() {
    pods.deleteAll();
    holdfast.remove();
  }

  @Test
  void theManualsFirstStepChecksANodeThatHasNoHoldfast() throws IOException {
    String manual = Files.readString(Samples.root().resolve("docs/migration.md"));
    String command =
        manual
            .substring(manual.indexOf("kubectl run"), manual.indexOf("< config.json"))
            .replace("IMAGE", "localhost/holdfast:" + Launch.version())
            .replace("NODE", Lab.NODE);
    Shell check =
        lab.attempt(
            RdmaConfigs.file(RdmaConfigs.pool("a", 7, "ens24np0")),
            "sh",
            "-c",
            command + "--expect rdma/a=adapters:2 --host-root /host" + lab.host().root());
    assertThat(check.out()).contains("rdma/a: 7 devices", "has 1 working adapter, not 2");
    assertThat(check.status()).isEqualTo(1);
    assertThat(lab.kubectl("get pods -n kube-system")).doesNotContain("holdfast-check");
  }

  @Test
  void migrationKeepsRunningPodsAndGivesNoDeviceOutTwice() {
    String before;
    try (OtherPlugin _ = oldPlugin()) {
      before = pods.run(Map.of(DPDK, 1));
      deploySriov();
    }
    if (Lab.minor() < 37) {
      // The old plugin's exit disconnects whichever plugin has the name.
      events.awaitOne("Reregistered");
    }
    kubelet.timeToList(Set.of(DPDK), kubelet.restart(false));

    String after = pods.run(Map.of(DPDK, 1));
    assertThat(pods.isUndisturbed(before)).isTrue();
    assertThat(
            List.of(
                pods.variable(before, "OTHER_PLUGIN_IDS"),
                pods.variable(after, "PCIDEVICE_INTEL_COM_DPDK")))
        .containsExactlyInAnyOrderElementsOf(DPDK_IDS);
    assertThat(pods.awaitAdmission(pods.create(Map.of(DPDK, 1))).get("phase").text())
        .isEqualTo("Failed");
  }

  @Test
  void rollbackWorksWhenHoldfastGoesFirst() {
    deploySriov();
    String before = pods.run(Map.of(DPDK, 1));
    holdfast.remove();
    assertThat(holdfast.sockets()).isEmpty();
    try (OtherPlugin _ = oldPlugin()) {
      String after = pods.run(Map.of(DPDK, 1));
      assertThat(pods.isUndisturbed(before)).isTrue();
      assertThat(
              List.of(
                  pods.variable(before, "PCIDEVICE_INTEL_COM_DPDK"),
                  pods.variable(after, "OTHER_PLUGIN_IDS")))
          .containsExactlyInAnyOrderElementsOf(DPDK_IDS);
    }
  }

  @Test
  void rollbackInTheOtherOrderLeavesTheOldPluginDisconnected() {
    assumeTrue(
        Lab.minor() < 37, "from 1.37 the end of one plugin's stream leaves the other's alone");
    deploySriov();
    try (OtherPlugin _ = oldPlugin()) {
      holdfast.remove();
      assertThat(kubelet.count(DPDK)).isZero();
    }
  }

  private void deploySriov() {
    holdfast.deploy(
        Map.of("config.json", Samples.text("peer-answers/sriov.config.json")), Map.of());
  }

  private OtherPlugin oldPlugin() {
    OtherPlugin old =
        new OtherPlugin(lab.pluginDir().resolve("intel.com_dpdk.sock"), DPDK, DPDK_IDS);
    old.register();
    kubelet.awaitCounts(Map.of(DPDK, 2));
    return old;
  }
}
