package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.Wait;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A directory on the host is full, a name is unusual, or the node reboots. */
class HostFaultsTest extends ConditionTestBase {
  private static final String MULTUS = "/var/run/k8s.cni.cncf.io/devinfo/dp";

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
}
