package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A safeguard that cannot work raises an alarm, with the chart's default values. */
// It mostly waits, and so fits beside the reboots.
@Tag(LabTestBase.QUIET)
class BrokenSafeguardTest extends LabTestBase {
  private Helm helm;

  @BeforeAll
  void copyChart() {
    helm = Helm.withChartOf(lab, Samples.root());
  }

  @AfterEach
  void uninstall() {
    helm.run("uninstall holdfast --wait");
    Wait.until("the pods to go", () -> holdfast.pods().isEmpty());
    events.clear();
  }

  @Test
  void aServiceAccountThatIsMadeAnew() {
    install("");
    assertThat(holdfast.status().status()).isZero();
    lab.kubectl("delete serviceaccount -n kube-system holdfast");
    helm.upgrade("holdfast", "");
    Wait.until("the refusal", Duration.ofSeconds(1), () -> holdfast.status().status() == 1);
    assertThat(holdfast.status().text())
        .contains("401", "token is no longer valid", "delete this pod");
    Wait.until(
        "the metric",
        Duration.ofSeconds(1),
        () ->
            holdfast
                .page("/metrics")
                .contains("{diagnosis=\"events_refused\",reason=\"PluginDegraded\"} 1"));

    lab.kubectl("delete pod -n kube-system " + holdfast.pod());
    holdfast.awaitRollout();
    events.awaitWith("PluginDegraded", "may not write events");
    events.awaitWith("PluginRecovered", "may not write events");
    awaitNoAlert();
    assertBack(Holdfast.RDMA_98);
  }

  @Test
  void aNodeThatMayNotBeRead() {
    install("");
    lab.kubectl("delete clusterrolebinding kube-system-holdfast");
    lab.kubectl("delete pod -n kube-system " + holdfast.pod());
    holdfast.awaitRollout();
    assertAlert("PluginDegraded", "may not read its Node", "list and watch on nodes");

    helm.upgrade("holdfast", "");
    awaitNoAlert();
    assertBack(Holdfast.RDMA_98);
  }

  @Test
  void aWrongRootDir() {
    install("--set kubelet.rootDir=/var/lib/wrong");
    assertAlert("PluginDegraded", "cannot be asked", "kubelet.rootDir");
    assertThat(holdfast.status().text()).contains("nothing listens on", "kubelet.rootDir");

    helm.upgrade("holdfast", "--set kubelet.rootDir=" + lab.kubeletRoot());
    holdfast.awaitRollout();
    awaitNoAlert();
    assertBack(Holdfast.RDMA_98);
  }

  private void install(String words) {
    helm.install("holdfast", Holdfast.rdma98(), words);
    holdfast.awaitRollout();
  }
}
