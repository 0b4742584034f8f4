package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.e2e.lab.ContainerSpecs;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.testkit.FakeUsbDevice;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Unchecked;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** CDI on a real runtime, {@code allocationPolicy}, and a USB device's own nodes. */
class ChosenDevicesTest extends LabTestBase {
  private static final String VFS = "intel.com/vfs";
  private static final String RADIO = "example.com/radio";
  private static final String MELLANOX = "0000:3b";
  private static final String INTEL = "0000:d8";

  private Helm helm;
  private FakeUsbDevice stick;

  private static Map<String, String> config(String policy) {
    return Map.of(
        "rdma.json",
        Samples.text("user-configs/rdma-98.json"),
        "sriov.yaml",
        """
        resourceList:
          - resourceName: vfs
            allocationPolicy: %s
            selectors: [{pfNames: [ens24np0], isRdma: true}, {pfNames: [ens1f0]}]
        """
            .formatted(policy),
        "usb.yaml",
        """
        domain: example.com
        devices:
          - {name: radio, groups: [{usb: [{vendor: "1a86", product: "7523", nodes: {tty: /dev/radio}}]}]}
        """);
  }

  @BeforeAll
  void deploy() {
    stick = lab.host().usb("1-1", "1a86", "7523", 4).node(0, "ttyUSB0");
    lab.host().node("/dev/bus/usb/001/005");
    // Without privileges, runc takes a device from the node's path of the same name as in the
    // container.
    lab.host().node("/dev/radio");
    lab.addDeviceNodes();
    lab.addDistinctDeviceNode("/dev/ttyUSB1");
    helm = Helm.withChartOf(lab, Samples.root());
    helm.install("holdfast", config("spread"), "--set plugin.args[0]=--use-cdi");
    holdfast.awaitRollout();
    kubelet.awaitCounts(Map.of(A, 1000, VFS, 8, RADIO, 1));
  }

  @AfterEach
  void deletePods() {
    pods.deleteAll();
  }

  @AfterAll
  void uninstall() {
    helm.run("uninstall holdfast");
  }

  @Test
  void theRuntimeFindsAContainersNodesInOurCdiSpecs() {
    String rdma = pods.create(Map.of(A, 1));
    String vfs = pods.run(Map.of(VFS, 8));
    assertThat(pods.deviceNodes(pods.awaitRunning(rdma)))
        .containsExactly(
            "/dev/infiniband/rdma_cm", "/dev/infiniband/umad0", "/dev/infiniband/uverbs0");
    assertThat(pods.deviceNodes(vfs))
        .contains(
            "/dev/vfio/21",
            "/dev/vfio/22",
            "/dev/vfio/vfio",
            "/dev/infiniband/uverbs4",
            "/dev/infiniband/uverbs7")
        .doesNotContain("/dev/infiniband/uverbs0");
    assertThat(Unchecked.get(() -> Checkpoint.allocations(lab.pluginDir())))
        .as("what the kubelet was told")
        .isNotEmpty()
        .allSatisfy(entry -> {
          ContainerAllocateResponse answer =
              ContainerAllocateResponse.parseFrom(Base64.getDecoder().decode(entry.answer()));
          assertThat(answer.getDevicesList()).isEmpty();
          assertThat(answer.getCdiDevicesList()).isNotEmpty();
        });
  }

  @Test
  void spreadGivesEachPodBothPortsAndPackedOne() {
    assertThat(portsOfFourPods()).containsOnly(Set.of(MELLANOX, INTEL));
    pods.deleteAll();
    holdfast.setConfig(config("packed"));
    events.awaitWith("ConfigApplied", "sriov.yaml");
    assertThat(portsOfFourPods())
        .containsExactlyInAnyOrder(
            Set.of(MELLANOX), Set.of(MELLANOX), Set.of(INTEL), Set.of(INTEL));
  }

  @Test
  void aRepluggedUsbDeviceIsAtTheSamePathInANewPod() {
    assertThat(minorNumberOfRadio(pods.run(Map.of(RADIO, 1)))).isEqualTo(3);
    pods.deleteAll();
    stick.unplug();
    kubelet.awaitCounts(Map.of(RADIO, 0));
    lab.host().usb("1-1", "1a86", "7523", 5).node(0, "ttyUSB1");
    kubelet.awaitCounts(Map.of(RADIO, 1));
    assertThat(minorNumberOfRadio(pods.run(Map.of(RADIO, 1)))).isEqualTo(5);
  }

  private List<Set<String>> portsOfFourPods() {
    return Stream.generate(() -> pods.create(Map.of(VFS, 2))).limit(4).toList().stream()
        .map(pod -> pods.variable(pods.awaitRunning(pod), "PCIDEVICE_INTEL_COM_VFS"))
        .map(ids ->
            Stream.of(ids.split(","))
                .map(id -> id.substring(0, INTEL.length()))
                .collect(Collectors.toSet()))
        .toList();
  }

  private long minorNumberOfRadio(String pod) {
    lab.kubectl("exec " + pod + " -- test -c /dev/radio");
    return new ContainerSpecs(lab)
        .of(pod).get("linux", "devices").items().stream()
            .filter(device -> device.get("path").text().equals("/dev/radio"))
            .findFirst()
            .orElseThrow()
            .get("minor")
            .number();
  }
}
