package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.BootUnit;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/**
 * A node with holdfast-boot from the chart, pools of all four families, and another vendor's
 * plugin. The load of many other nodes would make the lists late after a reboot, on a kernel that
 * does not weigh sessions.
 */
@Tag(LabTestBase.QUIET)
abstract class RebootTestBase extends LabTestBase {
  static final String DPDK = "intel.com/dpdk";
  static final String ROCE = "nvidia.com/roce";
  static final String GENERIC = "squat.ai/vfio";
  static final String EXCLUSIVE = "nokia.k8s.io/exclusive-pool";
  static final String GPU = "vendor.example/gpu";
  static final List<String> VFS = List.of("0000:d8:01.2", "0000:d8:01.3");

  Helm helm;
  BootUnit boot;
  OtherPlugin vendor;

  /** What a pod had before the reboot. */
  record Before(String pod, Optional<String> container, List<String> devices) {}

  @BeforeAll
  void install() {
    helm = Helm.withChartOf(lab, Samples.root());
    boot = new BootUnit(lab);
    helm.install(
        "holdfast",
        Map.of(
            "rdma.json",
            Samples.text("user-configs/rdma-98.json"),
            "sriov.json",
            SriovConfigs.dpdkAndRoce(),
            "generic.yaml",
            "{domain: squat.ai, devices: [{name: vfio, groups: [{count: 2, paths: [{path:"
                + " /dev/vfio/vfio}]}]}]}",
            "poolconfig-a.yaml",
            "{pools: {exclusive-pool: {cpus: '1-3'}}}"),
        BootUnit.ENABLED + " --set boot.resources={" + GPU + "=gpu.sock}");
    holdfast.awaitRollout();
    startVendor();
  }

  @AfterEach
  void deletePods() {
    lab.kubectl("delete deployments,replicasets,jobs,pods --all");
    lab.kubectl("delete events --all");
  }

  @AfterAll
  void uninstall() {
    vendor.close();
    helm.run("uninstall holdfast");
  }

  void startVendor() {
    vendor = OtherPlugin.serving(lab.pluginDir().resolve("gpu.sock"), GPU, 4);
    kubelet.awaitCounts(Map.of(GPU, 4));
  }

  /** A bare pod, a Job, a Deployment and a pod with an init container, each with another family. */
  List<Before> runOneOfEach() {
    String init = pods.create(Map.of(GENERIC, 1), true);
    String bare = pods.create(Map.of(A, 1));
    return Stream.of(
            pods.runUnder("Job", Map.of(DPDK, 1)),
            pods.runUnder("Deployment", Map.of(EXCLUSIVE, 2)),
            pods.awaitRunning(init),
            pods.awaitRunning(bare))
        .map(this::before)
        .toList();
  }

  Before before(String pod) {
    Wait.until(pod + " to run", () -> pods.containerId(pod).isPresent());
    List<String> devices = devices(pod);
    assertThat(devices).isNotEmpty();
    return new Before(pod, pods.containerId(pod), devices);
  }

  void assertRunAgain(List<Before> all) {
    for (Before before : all) {
      pods.awaitNewContainer(before.pod(), before.container());
      assertThat(devices(before.pod())).as(before.pod()).isEqualTo(before.devices());
    }
    assertThat(pods.failed()).isEmpty();
  }

  /** The vendor's plugin goes down with the node, and does not come back by itself. */
  void reboot(Runnable whileDown) {
    faults.reboot(() -> {
      vendor.close();
      whileDown.run();
    });
  }

  private List<String> devices(String pod) {
    return pods.output(pod).stream()
        .filter(line -> line.matches("(/dev/|PCIDEVICE_|EXCLUSIVE_CPUS|OTHER_PLUGIN_IDS).*"))
        .sorted()
        .toList();
  }
}
