package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Sampler;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Alarms of each check are open at once, while the pod is deleted and then upgraded. */
class AlarmsOutlastThePodTest extends LabTestBase {
  private static final String GPU = "vendor.example/gpu";
  private static final List<String> OPEN =
      List.of("devices_missing", "disconnected", "withdrawn_in_use", "events_refused");

  @Test
  void neitherStatusNorTheMetricNorTheConditionSaysWellInBetween() {
    Helm helm = Helm.withChartOf(lab, Samples.root());
    try (OtherPlugin vendor = OtherPlugin.serving(lab.pluginDir().resolve("gpu.sock"), GPU, 8)) {
      helm.install(
          "holdfast",
          ConditionTestBase.BOTH,
          "--set nodeCondition.enabled=true --set watchdog.expect={" + GPU + "=8}");
      holdfast.awaitRollout();
      pods.run(Map.of(ConditionTestBase.VFS, 1));
      lab.host().function("0000:3b:00.0").carrier("ens24np0", false);
      holdfast.setConfig(Map.of("rdma.json", ConditionTestBase.rdma(63)));
      events.awaitOne("ResourceWithdrawn");
      vendor.endStreams();
      lab.kubectl("delete rolebinding -n default kube-system-holdfast-events");
      Wait.until(
          "every alarm",
          Duration.ofSeconds(1),
          () -> holdfast.status().status() == 1 && hasEveryAlarm(holdfast.page("/metrics")));
      Wait.until("the condition", () -> kubelet.condition().get("status").text().equals("True"));

      try (Sampler states = new Sampler(() -> holdfast.pages("/status?output=summary"));
          Sampler metrics = new Sampler(() -> holdfast.pages("/metrics"));
          Sampler conditions =
              new Sampler(() -> List.of(kubelet.condition().get("status").text()))) {
        String old = holdfast.pod();
        lab.kubectl("delete pod -n kube-system " + old);
        holdfast.awaitRollout();
        holdfast.roll();
        holdfast.awaitRollout();
        assertThat(states.samples())
            .isNotEmpty()
            .allMatch(page -> page.endsWith("state\tunwell\n"));
        assertThat(metrics.samples()).isNotEmpty().allMatch(AlarmsOutlastThePodTest::hasEveryAlarm);
        assertThat(conditions.samples()).contains("True").doesNotContain("False");
      }
      assertThatThrownBy(() -> helm.run("test holdfast --logs")).hasMessageContaining("failed");

      lab.host().function("0000:3b:00.0").carrier("ens24np0", true);
      vendor.register();
      helm.upgrade("holdfast", "");
      holdfast.setConfig(ConditionTestBase.BOTH);
      awaitNoAlert();
      assertBack(Map.of(ConditionTestBase.POOL, 63, GPU, 8));
      holdfast.awaitEventsSent();
      assertThat(events.of("ResourceWithdrawn"))
          .singleElement()
          .extracting(Events.Event::count)
          .isEqualTo(1);
    }
    helm.run("uninstall holdfast");
  }

  private static boolean hasEveryAlarm(String metrics) {
    String faults =
        metrics
            .lines()
            .filter(line -> line.matches("holdfast_(resource|node)_fault.*"))
            .toList()
            .toString();
    return OPEN.stream().allMatch(diagnosis -> faults.contains("diagnosis=\"" + diagnosis));
  }
}
