package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Ways to a node that is broken while its counts, or its pod, look well. Each ends served or in an
 * alarm.
 */
class SilentFaultsTest extends LabTestBase {
  private static final String POOL = "rdma/pool";
  private static final String VFS = "intel.com/vfs";
  private static final String MULTUS = "/var/run/k8s.cni.cncf.io/devinfo/dp";
  private static final Map<String, String> VARIABLES =
      Map.of("WATCHDOG_NODE_GRACE", "12s", "WATCHDOG_NODE_CONDITION", "true");
  private static final Map<String, String> BOTH =
      Map.of("rdma.json", rdma(63), "sriov.json", vfio("vfio-pci"));

  @BeforeAll
  void allowTheCondition() throws IOException {
    lab.apply(Files.readString(Samples.root().resolve("deploy/optional/node-condition.yaml")));
  }

  @AfterEach
  void cleanUp() {
    lab.host().function("0000:3b:00.0").carrier("ens24np0", true);
    lab.kubectl("delete pods --all --wait=false");
  }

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
  void typosThatEmptyPoolsInUseAlarmUntilTheyAreCorrected() {
    deployAfresh(BOTH, VARIABLES);
    String holder = pods.run(Map.of(POOL, 1, VFS, 1));
    holdfast.setConfig(
        Map.of(
            "rdma.json",
            rdma(63).replace("rdmaHcaMax", "rdmaHcaMx"),
            "sriov.json",
            vfio("vfio_pci")));
    assertAlert("DevicesMissing", POOL, "rdmaHcaMax is 0 or missing");
    assertAlert("DevicesMissing", VFS, "vfio_pci");
    assertThat(events.of("ConfigApplied"))
        .anyMatch(
            event -> event.message().contains("warning") && event.message().contains("rdmaHcaMx"));

    holdfast.setConfig(BOTH);
    assertBack(Map.of(POOL, 63, VFS, 2));
    awaitNoAlert();

    holdfast.setConfig(Map.of("rdma.json", rdma(63)));
    Wait.until(
        "the holder to be named",
        () -> events.awaitOne("ConfigApplied").contains(VFS + " (default/" + holder + ")"));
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
      Wait.until("all to be well", () -> holdfast.command("status").status() == 0);
      holdfast.process("plugin").destroyForcibly();
      kubelet.awaitCounts(Map.of(POOL, 0));
    }
    assertAlert("PluginDown", "keeps crashing");
    assertCondition("PluginDown");
    assertBack(Map.of(POOL, 63));
  }

  @Test
  void theMultusDirectoryOfTheReplacedPluginIsOpenedAndOneThatIsFullAlarms() {
    holdfast.remove();
    lab.exec("sh", "-c", "mkdir -p $0 && mount -t tmpfs -o size=64k,mode=000 tmpfs $0", MULTUS);
    try {
      holdfast.deploy(BOTH, VARIABLES);
      assertBack(Map.of(VFS, 2));
      assertThat(events.warnings()).isEmpty();

      lab.attempt("", "sh", "-c", "cat /dev/zero >$0/filler", MULTUS);
      assertAlert("AllocateFailing", VFS, "No space left");
      assertCondition("AllocateFailing");
      lab.exec("rm", MULTUS + "/filler");
      events.awaitOne("ResourceRestored");
      assertBack(Map.of(VFS, 2));
    } finally {
      lab.exec("umount", "--lazy", MULTUS);
    }
  }

  @Test
  void aFullStateDirectoryAlarmsAndIsWrittenOnceThereIsRoom() {
    holdfast.remove();
    faults.mountSmallStateDirectory();
    try {
      faults.fillStateDirectory(true);
      holdfast.deploy(BOTH, VARIABLES);
      assertAlert("PluginDegraded", "cannot be stored", "No space left");
      assertCondition("PluginDegraded");
      assertBack(Map.of(POOL, 63));

      faults.fillStateDirectory(false);
      events.awaitOne("PluginRecovered");
      assertThat(lab.exec("ls", "/var/lib/holdfast").lines())
          .contains("config.json", "counts.json", "hardware.json", "labels.json");
    } finally {
      lab.exec("umount", "--lazy", "/var/lib/holdfast");
    }
  }

  @Test
  void aRebootThatFailsDevicePodsIsReported() {
    deployAfresh(BOTH, VARIABLES);
    String holder = pods.run(Map.of(POOL, 1));
    Wait.until(
        "the holder to be noted",
        () -> lab.exec("cat", "/var/lib/holdfast/kubelet.json").contains(POOL));
    faults.reboot();
    assertThat(events.awaitOne("PluginStartedLate")).contains(POOL, "reboot");
    Wait.until(
        "its failure to show",
        () -> pods.status(holder).get("reason").text().equals("UnexpectedAdmissionError"));
    assertBack(Map.of(POOL, 63));
  }

  @Test
  void namesOutsideAsciiAreServedFromTheImage() {
    // The bytes are spelt out, since this process may have no UTF-8 locale either.
    lab.exec(
        "sh",
        "-c",
        "mkdir -p /dev/serial/by-id && ln -sf ../../infiniband/rdma_cm \"$(printf"
            + " '/dev/serial/by-id/usb-M\\303\\274ller-if00')\"");
    lab.exec(
        "sh",
        "-c",
        "mkdir -p /mnt/config && printf \"$0\" >\"$(printf '/mnt/config/ger\\303\\244te.json')\"",
        "{\"devices\": [{\"name\": \"serial\", \"groups\": [{\"paths\": [{\"path\":"
            + " \"/dev/serial/by-id/usb-M\\303\\274ller-if00\", \"mountPath\":"
            + " \"/dev/infiniband/rdma_cm\"}]}]}]}");
    holdfast.remove();
    holdfast.apply(Holdfast.TWO_CONTAINERS, Map.of(), Map.of());
    holdfast.patchPod(
        "{\"volumes\": [{\"name\": \"config\", \"configMap\": null, \"hostPath\": {\"path\":"
            + " \"/mnt/config\"}}]}");
    kubelet.awaitCounts(Map.of("devic.es/serial", 1));
    assertThat(pods.deviceNodes(pods.run(Map.of("devic.es/serial", 1))))
        .containsExactly("/dev/infiniband/rdma_cm");
  }

  private void assertCondition(String reason) {
    Wait.until(
        "the condition " + reason, () -> kubelet.condition().get("reason").text().equals(reason));
    assertThat(kubelet.condition().get("status").text()).isEqualTo("True");
  }

  private static String rdma(int slots) {
    return RdmaConfigs.file(
        RdmaConfigs.withLinkHealth(RdmaConfigs.pool("pool", slots, "ens24np0")));
  }

  private static String vfio(String driver) {
    return "{\"resourceList\": [{\"resourceName\": \"vfs\", \"selectors\": {\"drivers\": [\""
        + driver
        + "\"]}}]}";
  }
}
