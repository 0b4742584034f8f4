package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.BootUnit;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Wait;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The chart installs, upgrades and removes the systemd unit of holdfast-boot. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UnitInstallTest extends RebootTestBase {
  @Test
  @Order(1)
  void anUpgradeInstallsTheNewSettingsForTheNextReboot() {
    Before held = before(pods.run(Map.of(A, 1)));
    helm.upgrade("holdfast", "--set boot.timeout=7m");
    holdfast.awaitRollout();
    reboot(() -> {});
    assertRunAgain(List.of(held));
    assertThat(boot.log()).contains("Waiting up to 7m");
    boot.awaitExit();
    startVendor();
  }

  @Test
  @Order(2)
  void onAHostWhoseOptIsReadOnlyThePluginServesAndAnAlarmSaysWhy() {
    lab.exec("mount", "-t", "tmpfs", "-o", "ro", "tmpfs", "/opt");
    try {
      lab.exec("rm", "-r", BootUnit.DIRECTORY);
      lab.kubectl("delete pods -n kube-system -l app.kubernetes.io/instance=holdfast");
      assertAlert(
          "BootIncomplete",
          "reboots are not covered",
          "/opt/holdfast-boot",
          "Read-only file system");
      assertBack(Map.of(A, 1000));
    } finally {
      lab.exec("umount", "/opt");
    }
    lab.kubectl("delete pods -n kube-system -l app.kubernetes.io/instance=holdfast");
    awaitNoAlert();
  }

  @Test
  @Order(3)
  void theChartInstallsAUnitThatSystemdAcceptsAndRemovesItAgain() {
    String unit = BootUnit.DIRECTORY + "/holdfast-boot.service";
    Shell verified = lab.attempt("", "systemd-analyze", "verify", unit);
    assertThat(verified.status()).as(verified.err()).isZero();
    assertThat(verified.err()).doesNotContain("holdfast-boot");
    boot.startIfEnabled();
    boot.awaitExit();
    assertThat(boot.log()).contains("Nothing to do", "already runs");

    helm.upgrade("holdfast", "--set boot.enabled=false,boot.remove=true");
    Wait.until(
        "the removal",
        () ->
            lab.exec(
                    "find",
                    "/opt",
                    BootUnit.DIRECTORY,
                    "/var/lib/kubelet/device-plugins",
                    "-name",
                    "*holdfast-boot*")
                .isEmpty());
  }
}
