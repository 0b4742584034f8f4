package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Helm releases with a wrong value, and two releases on one node. */
class ChartReleasesTest extends LabTestBase {
  private static final Map<String, Integer> FIRST = Map.of("rdma/first", 10);
  private static final Map<String, Integer> BOTH = Map.of("rdma/first", 10, "rdma/second", 20);
  private static final String MISSPELT =
      "--set kubelet.devicePluginsDir=/var/lib/kubelet/device-plugin";

  private Helm helm;

  @BeforeAll
  void copyChart() {
    helm = Helm.withChartOf(lab, Samples.root());
  }

  @AfterEach
  void uninstall() {
    helm.run("list -q").lines().forEach(release -> helm.run("uninstall --wait " + release));
    holdfast.remove();
  }

  @Test
  void anUpgradeWithAMisspeltDirectoryKeepsTheWorkingPodThroughAKubeletRestart() {
    helm.install("hf", pool("first", 10, "ens24np0"), "");
    holdfast.awaitRollout();
    String old = holdfast.pod();
    try (Churn churn = Churn.paced(lab, "rdma/first")) {
      helm.upgrade("hf", MISSPELT);
      assertThat(events.awaitOne("RolloutStalled")).contains("kubelet.devicePluginsDir");
      churn.awaitNewPod();
      assertThat(churn.failures()).isEmpty();
    }
    // In the middle of the hook, which the new kubelet does not run again.
    Wait.until(
        "the next hook",
        Duration.ofMillis(50),
        () ->
            !lab.processes("await-serving").isEmpty()
                && holdfast.processes("watchdog").size() == 2);
    kubelet.restart(true);
    Wait.holds("the old pod is kept", Duration.ofSeconds(22), () -> holdfast.pod().equals(old));
    assertBack(FIRST);
  }

  @Test
  void aFirstInstallWithAMisspeltDirectoryAlarmsAndDoesNotExit() {
    helm.install("hf", pool("first", 10, "ens24np0"), MISSPELT + ",watchdog.nodeGrace=12s");
    assertAlert("ResourceLost", "rdma/first", "kubelet.devicePluginsDir");
    assertNoRestarts();
  }

  @Test
  void aMissingHostMountAlarms() {
    helm.install("hf", pool("first", 10, "ens24np0"), "--set host.sysDir=/mnt");
    assertAlert("PluginDegraded", "the host's /sys is not at /host/sys");
    assertNoRestarts();
  }

  @Test
  void twoReleasesServeThroughAKubeletRestartAndShareTheCondition() {
    Holdfast second = new Holdfast(lab, true);
    helm.install("hf", pool("first", 10, "ens24np0"), "--set nodeCondition.enabled=true");
    holdfast.awaitRollout();
    helm.install(
        Holdfast.SECOND, pool("second", 20, "ens25np0"), "--set nodeCondition.enabled=true");
    second.awaitRollout();
    kubelet.timeToList(BOTH.keySet(), kubelet.restart(false));
    assertBack(BOTH);
    assertThat(events.warnings()).isEmpty();

    FakePciFunction port = lab.host().function("0000:5e:00.0");
    port.unplug();
    try {
      Wait.until(
          "the condition to turn", () -> kubelet.condition().get("status").text().equals("True"));
      JsonValue condition = kubelet.condition();
      assertThat(condition.get("message").text()).startsWith("[kube-system/second] DevicesMissing");
      // Each write gives it a new heartbeat time.
      Wait.holds(
          "nobody writes", Duration.ofSeconds(8), () -> kubelet.condition().equals(condition));
    } finally {
      port.plug();
    }
    Wait.until(
        "the condition to clear", () -> kubelet.condition().get("status").text().equals("False"));
    assertBack(BOTH);
  }

  @Test
  void theOutputOfHelmTemplateCanBeApplied() {
    String manifest = helm.run("template hf " + helm.chart() + " --set nodeCondition.enabled=true");
    lab.apply(manifest);
    try {
      Wait.until("a condition", () -> kubelet.condition().isPresent());
      assertThat(lab.kubectl("get daemonsets,jobs -n kube-system -o name").lines())
          .containsExactly("daemonset.apps/hf");
    } finally {
      holdfast.remove();
      lab.attempt(manifest, "kubectl", "delete", "--ignore-not-found", "-f", "-").orThrow();
    }
  }

  private static Map<String, String> pool(String name, int slots, String port) {
    return Map.of("config.json", RdmaConfigs.file(RdmaConfigs.pool(name, slots, port)));
  }
}
