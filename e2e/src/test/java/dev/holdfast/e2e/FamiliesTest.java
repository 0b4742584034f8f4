package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Samples;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** All four replaced plugins' files in one ConfigMap, and the way in and out again. */
class FamiliesTest extends LabTestBase {
  private static final String DPDK = "intel.com/dpdk";
  private static final String SHARED = "nokia.k8s.io/shared-pool";
  private static final String EXCLUSIVE = "nokia.k8s.io/exclusive-pool";
  private static final List<String> DPDK_IDS = List.of("0000:d8:01.2", "0000:d8:01.3");

  @BeforeAll
  void equipTheNode() {
    // Without privileges, runc takes a device from the node's path of the same name as in the
    // container.
    lab.host().node("/dev/rdma/uverbs0");
    lab.host().node("/dev/rdma/uverbs1");
    lab.addDeviceNodes();
    lab.host().remove("/sys/devices/system");
    lab.host().cpus(2, 20);
    lab.kubectl("label node " + Lab.NODE + " nodeType=worker");
  }

  @AfterEach
  void cleanUp() {
    pods.deleteAll();
    holdfast.remove();
  }

  @Test
  void aPodOfEachFamilyGetsItsDevicesAndAllComeBackAfterAKubeletRestart() {
    holdfast.deploy(
        Map.of(
            "rdma.json", Samples.text("user-configs/rdma-98.json"),
            "sriov.json", Samples.text("peer-answers/sriov.config.json"),
            "generic.yaml", Samples.text("peer-answers/generic.config.yaml"),
            "poolconfig-other.yaml",
                "{nodeSelector: {nodeType: other}, pools: {exclusive-pool: {cpus: '9'}}}",
            "poolconfig-worker.yaml",
                """
                nodeSelector: {nodeType: worker}
                pools:
                  default: {cpus: "0,40"}
                  exclusive-pool: {cpus: "2", hyperThreadingPolicy: multiThreaded}
                  shared-pool: {cpus: "8-39,48-79"}
                """),
        Map.of());
    Map<String, Integer> all =
        Map.of(
            A,
            1000,
            DPDK,
            2,
            "nvidia.com/roce",
            3,
            "squat.ai/verbs",
            2,
            EXCLUSIVE,
            1,
            SHARED,
            64_000);
    kubelet.awaitCounts(all);

    String rdma = pods.run(Map.of(A, 1));
    String sriov = pods.run(Map.of(DPDK, 2));
    String cpu = pods.run(Map.of(EXCLUSIVE, 1, SHARED, 500));
    String generic = pods.run(Map.of("squat.ai/verbs", 2));
    assertThat(pods.deviceNodes(rdma))
        .containsExactly(
            "/dev/infiniband/rdma_cm", "/dev/infiniband/umad0", "/dev/infiniband/uverbs0");
    assertThat(pods.deviceNodes(sriov))
        .containsExactly("/dev/vfio/21", "/dev/vfio/22", "/dev/vfio/vfio");
    assertThat(pods.variable(sriov, "PCIDEVICE_INTEL_COM_DPDK").split(",", -1))
        .containsExactlyInAnyOrderElementsOf(DPDK_IDS);
    assertThat(pods.variable(sriov, "PCIDEVICE_INTEL_COM_DPDK_INFO"))
        .contains("\"dev-mount\":\"/dev/vfio/21\"");
    assertThat(
            lab.exec(
                "cat",
                "/var/run/k8s.cni.cncf.io/devinfo/dp/intel.com-dpdk-0000:d8:01.2-device.json"))
        .contains("\"pci-address\":\"0000:d8:01.2\"");
    assertThat(pods.variable(cpu, "EXCLUSIVE_CPUS")).isEqualTo("2,42");
    assertThat(pods.variable(cpu, "SHARED_CPUS")).isEqualTo("8-39,48-79");
    assertThat(pods.deviceNodes(generic))
        .containsExactly("/dev/infiniband/rdma_cm", "/dev/rdma/uverbs0", "/dev/rdma/uverbs1");
    assertThat(holdfast.command("status").out()).contains("default/" + sriov, "All is well");

    kubelet.timeToList(all.keySet(), kubelet.restart(false));
    kubelet.awaitCounts(all);
    pods.proveStarts(Map.of(A, 1));
    assertThat(List.of(rdma, sriov, cpu, generic)).allMatch(pods::isUndisturbed);
    pods.deleteAll();
    assertBack(all);
    assertNoRestarts();
    assertThat(events.warnings()).isEmpty();
  }

  @Test
  void migrationKeepsRunningPodsAndGivesNoDeviceOutTwice() {
    String before;
    try (OtherPlugin _ = oldPlugin()) {
      before = pods.run(Map.of(DPDK, 1));
      deploySriov();
    }
    // The old plugin's exit disconnects whichever plugin has the name.
    events.awaitOne("Reregistered");
    kubelet.timeToList(Set.of(DPDK), kubelet.restart(false));

    String after = pods.run(Map.of(DPDK, 1));
    assertThat(pods.isUndisturbed(before)).isTrue();
    assertThat(
            List.of(
                pods.variable(before, "OTHER_PLUGIN_IDS"),
                pods.variable(after, "PCIDEVICE_INTEL_COM_DPDK")))
        .containsExactlyInAnyOrderElementsOf(DPDK_IDS);
    assertThat(pods.awaitVerdict(pods.create(Map.of(DPDK, 1))).get("phase").text())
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
