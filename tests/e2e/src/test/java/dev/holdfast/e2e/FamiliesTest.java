package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.CpuLoad;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Samples;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** All four replaced plugins' files in one ConfigMap. */
class FamiliesTest extends LabTestBase {
  private static final String DPDK = "intel.com/dpdk";
  private static final String SHARED = "nokia.k8s.io/shared-pool";
  private static final String EXCLUSIVE = "nokia.k8s.io/exclusive-pool";
  private static final List<String> DPDK_IDS = List.of("0000:d8:01.2", "0000:d8:01.3");
  private static final Map<String, Integer> ALL =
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

  @BeforeAll
  void deployOnAnEquippedNode() {
    // Without privileges, runc takes a device from the node's path of the same name as in the
    // container.
    lab.host().node("/dev/rdma/uverbs0");
    lab.host().node("/dev/rdma/uverbs1");
    lab.addDeviceNodes();
    lab.host().remove("/sys/devices/system");
    lab.host().cpus(2, 20);
    lab.kubectl("label node " + Lab.NODE + " nodeType=worker");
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
    kubelet.awaitCounts(ALL);
  }

  @AfterEach
  void deletePods() {
    pods.deleteAll();
  }

  @Test
  void anRdmaPodGetsTheNodesOfItsPort() {
    String rdma = pods.run(Map.of(A, 1));

    assertThat(pods.deviceNodes(rdma))
        .containsExactly(
            "/dev/infiniband/rdma_cm", "/dev/infiniband/umad0", "/dev/infiniband/uverbs0");
  }

  @Test
  void anSriovPodGetsItsVfs() {
    String sriov = pods.run(Map.of(DPDK, 2));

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
    assertThat(holdfast.command("status").out()).contains("default/" + sriov, "All is well");
  }

  @Test
  void aCpuPodGetsItsCpus() {
    String cpu = pods.run(Map.of(EXCLUSIVE, 1, SHARED, 500));

    assertThat(pods.variable(cpu, "EXCLUSIVE_CPUS")).isEqualTo("2,42");
    assertThat(pods.variable(cpu, "SHARED_CPUS")).isEqualTo("8-39,48-79");
  }

  @Test
  void aGenericPodGetsItsPaths() {
    String generic = pods.run(Map.of("squat.ai/verbs", 2));

    assertThat(pods.deviceNodes(generic))
        .containsExactly("/dev/infiniband/rdma_cm", "/dev/rdma/uverbs0", "/dev/rdma/uverbs1");
  }

  @Test
  void everyFamilyComesBackAfterAKubeletRestart() {
    List<String> running =
        Stream.of(
                Map.of(A, 1),
                Map.of(DPDK, 2),
                Map.of(EXCLUSIVE, 1, SHARED, 500),
                Map.of("squat.ai/verbs", 2))
            .map(pods::run)
            .toList();

    kubelet.timeToList(ALL.keySet(), kubelet.restart(false));
    kubelet.awaitCounts(ALL);
    pods.proveStarts(Map.of(A, 1));
    assertThat(running).allMatch(pods::isUndisturbed);
    pods.deleteAll();
    assertBack(ALL);
    assertNoRestarts();
    assertThat(events.warnings()).isEmpty();
  }

  @Test
  @Tag(ALONE)
  void aKubeletThatIsSlowToReadALongListRaisesNoAlarm() {
    try (CpuLoad _ = new CpuLoad()) {
      // With many more, the kubelet's own time away would add up to a true alarm.
      for (int i = 0; i < Repeats.of(2, 4); i++) {
        kubelet.timeToList(ALL.keySet(), kubelet.restart(false));
        assertBack(ALL);
        pods.deleteAll();
      }
    }
    assertNoRestarts();
    assertThat(events.warnings()).isEmpty();
  }
}
