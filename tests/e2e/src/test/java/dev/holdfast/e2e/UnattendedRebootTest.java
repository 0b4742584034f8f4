package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.time.Durations;
import dev.holdfast.e2e.lab.Containers;
import dev.holdfast.e2e.lab.CpuLoad;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Wait;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Reboots with holdfast-boot. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UnattendedRebootTest extends RebootTestBase {
  @Test
  @Order(1)
  void podsLiveThroughARebootWhileOthersAreCreatedAndDeleted() {
    String deleted = pods.create(Map.of(DPDK, 1, GPU, 2));
    Before gpu = before(pods.run(Map.of(GPU, 2)));
    // This is what a failed rollout's pod leaves. If it stayed, no pool would be listed.
    StateFile pod = new StateFile(lab.outside("/var/lib/holdfast"), "pod.json");
    String serving = pod.read().get("uid").text();
    lab.exec(
        "sed", "-i", "s/" + serving + "/" + new UUID(1, 1) + "/", "/var/lib/holdfast/pod.json");
    List<Before> own = runOneOfEach();
    pods.awaitRunning(deleted);
    Wait.until("the serving pod's UID", () -> pod.read().get("uid").text().equals(serving));
    List<String> created = new ArrayList<>();
    reboot(() -> {
      // The Node still looks Ready, so this one is bound while it is down.
      created.add(pods.schedule(Map.of(ROCE, 2, A, 1)));
      Wait.until("the binding", () -> pods.isBound(created.getFirst()));
      pods.delete(deleted);
      created.add(pods.schedule(Map.of(DPDK, 1, GPU, 2)));
    });
    Instant up = Instant.now();
    // Its sixth sleep is the one of 3.2 s, in which the lists can arrive.
    assertThat(kubelet.sleepsBeforeItsSocket()).isGreaterThanOrEqualTo(6);

    assertRunAgain(own);
    assertThat(pods.deviceNodes(pods.awaitRunning(created.getFirst())))
        .filteredOn(node -> node.contains("uverbs"))
        .hasSize(3);
    assertThat(pods.variable(created.getFirst(), "PCIDEVICE_NVIDIA_COM_ROCE").split(",", -1))
        .hasSize(2);
    assertThat(lab.exec("ls", NodePaths.DEVICE_INFO_DIR).lines()).hasSize(4);

    pods.awaitEvent(gpu.pod(), "holdfast-boot is waiting for the plugin of " + GPU);
    pods.awaitEvent(created.getLast(), "holdfast-boot is waiting for the plugin of " + GPU);
    Wait.until(
        "the vendor's plugin to be 30 s late",
        () -> Durations.elapsed(up, Duration.ofSeconds(30), Instant.now()));
    assertThat(pods.containerId(gpu.pod())).isEmpty();
    startVendor();
    Wait.until(
        "holdfast-boot to exit, with no gap",
        Duration.ofMillis(20),
        () -> {
          lowest = Math.min(lowest, kubelet.count(GPU));
          return !BootReport.isRunning(lab.pluginDir());
        });
    assertThat(lowest).isEqualTo(4);
    boot.awaitExit();
    assertRunAgain(List.of(gpu));
    assertThat(
            pods.variable(pods.awaitRunning(created.getLast()), "OTHER_PLUGIN_IDS").split(",", -1))
        .hasSize(2)
        .doesNotContain(pods.variable(gpu.pod(), "OTHER_PLUGIN_IDS").split(",", -1));
    events.awaitWith("PodsKept", GPU, DPDK, A);
    assertThat(events.warnings()).isEmpty();

    // After the decoys, the kubelet must still notice that a plugin has gone.
    vendor.close();
    kubelet.awaitCounts(Map.of(GPU, 0));
    startVendor();
    holdfast.process("plugin").destroyForcibly();
    Wait.until("the loss", Duration.ofMillis(20), () -> kubelet.count(A) == 0);
    assertBack(Map.of(A, 1000));
  }

  private int lowest = Integer.MAX_VALUE;

  @Test
  @Order(2)
  void noContainerGetsTheOthersVfWhenLateVfsHaveSwappedGroups() {
    awaitNoAlert();
    List<String> holders = List.of(pods.run(Map.of(DPDK, 1)), pods.run(Map.of(DPDK, 1)));
    reboot(() -> VFS.forEach(vf -> lab.host().function(vf).unplug()));
    holders.forEach(
        pod -> pods.awaitEvent(pod, "holdfast-boot is waiting for the plugin of " + DPDK));
    Wait.until("the plugin", () -> boot.log().contains(A + ": its plugin has taken over"));
    kubelet.restart(false);
    assertBack(Map.of(A, 1000));
    lab.host().function(VFS.getFirst()).iommuGroup(22).plug();
    lab.host().function(VFS.getLast()).iommuGroup(21).plug();

    assertAlert(
        "StaleAllocation",
        "delete the pod default/" + holders.getFirst(),
        "delete the pod default/" + holders.getLast(),
        "/dev/vfio/21");
    holders.forEach(pod ->
        pods.awaitEvent(
            pod, "this container may not start, because " + DPDK + " gave it /dev/vfio/"));
    assertThat(new Containers(lab).holders()).isEmpty();
    assertThat(pods.failed()).isEmpty();
    boot.awaitExit();

    pods.deleteAll();
    // Both VFs are withheld until the plugin has seen the stale pods go, so this one waits.
    String fresh = pods.awaitRunning(pods.schedule(Map.of(DPDK, 1)));
    assertThat(pods.deviceNodes(fresh))
        .contains(
            pods.variable(fresh, "PCIDEVICE_INTEL_COM_DPDK").equals(VFS.getFirst())
                ? "/dev/vfio/22"
                : "/dev/vfio/21");
    awaitNoAlert();
    startVendor();
  }

  /**
   * It fails without the unit's CPUWeight. The load is made to slow holdfast-boot, and not the
   * kubelet, which under load can admit its pods before it has read lists that were sent in time.
   */
  @Test
  @Order(3)
  @Tag(ALONE)
  void podsLiveThroughARebootOfANodeThatIsShortOfCpu() {
    List<Before> own = runOneOfEach();
    List<CpuLoad> load = new ArrayList<>();
    // The weight of an ordinary service. The kubelet and the runtime keep the weight 1.
    double service = 1.0 / 64;
    try {
      faults.reboot(
          vendor::close,
          () -> {
            boot.applyCpuWeight(service);
            load.add(new CpuLoad(16 * Runtime.getRuntime().availableProcessors(), service));
          });
      Wait.until("the plugin", () -> boot.log().contains(A + ": its plugin has taken over"));
    } finally {
      load.forEach(CpuLoad::close);
    }
    assertRunAgain(own);
    startVendor();
    boot.awaitExit();
  }

  @Test
  @Order(4)
  void aNodeWhosePodsHaveEndedAndWhoseSecondReleaseIsGoneFailsNoNewPod() {
    String gone = "second.example/vfio";
    helm.install(
        "second",
        Map.of(
            "generic.yaml",
            "{domain: second.example, devices: [{name: vfio, groups: [{count: 2, paths: [{path:"
                + " /dev/vfio/vfio}]}]}]}"),
        "");
    kubelet.awaitCounts(Map.of(gone, 2));
    String uid =
        lab.kubectl(
            "get pods -n kube-system -l app.kubernetes.io/instance=second -o"
                + " jsonpath={.items[0].metadata.uid}");
    helm.run("uninstall second");
    String ended = pods.runAndEnd(Map.of(GPU, 2, A, 1));
    Wait.until(
        "its pod to be deleted",
        () -> Files.notExists(lab.outside(lab.kubeletRoot() + "/pods/" + uid.strip())));
    List<String> bound = new ArrayList<>();
    reboot(() -> {
      bound.add(pods.schedule(Map.of(DPDK, 1)));
      Wait.until("the binding", () -> pods.isBound(bound.getFirst()));
    });
    assertThat(boot.log()).contains(gone, "has been deleted");
    assertThat(pods.deviceNodes(pods.awaitRunning(bound.getFirst()))).hasSize(2);
    boot.awaitExit();

    // holdfast-boot would have had no answer for one of the ended pod's two devices.
    String replacement = pods.schedule(Map.of(GPU, 1));
    assertThat(BootReport.read(lab.pluginDir()).orElseThrow().resources())
        .doesNotContainKeys(gone, GPU);
    startVendor();
    assertThat(pods.variable(pods.awaitRunning(replacement), "OTHER_PLUGIN_IDS")).isNotEmpty();
    assertThat(pods.failed()).containsExactly(ended);
    assertThat(events.reasons()).doesNotContain("PodsKept", "BootIncomplete", "PluginStartedLate");
  }

  @Test
  @Order(5)
  void podsThatTheKubeletAdmitsBeforeItHasTheListsAreReported() {
    Assumptions.assumeTrue(
        Lab.minor() >= 28, "older kubelets may admit a pod from their checkpoint alone");
    String lost = pods.runWithToken(Map.of(A, 1));
    faults.reboot(
        vendor::close,
        () -> {
          // This read uses up the delay, or the frozen process would hold the kubelet for 45 s.
          lab.exec("cat", Lab.DEFAULT_ROOT + "/device-plugins/" + Checkpoint.FILE);
          faults.freeze(boot.process());
        });
    try {
      Wait.until("the pod to fail", () -> pods.failed().contains(lost));
    } finally {
      faults.thaw(boot.process());
    }
    events.awaitWith("BootIncomplete", A + " (1 pod)", "UnexpectedAdmissionError");
    assertThat(events.reasons()).doesNotContain("PodsKept");
    pods.proveStarts(Map.of(A, 1));
    startVendor();
  }
}
