package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.CpuLoad;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Samples;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A node whose CPUs are all busy, with the chart's CPU requests. A restarted kubelet admits its
 * pods again at a time that no plugin can delay, and other nodes would add to the load. So this
 * runs alone.
 */
@Tag(LabTestBase.ALONE)
class UndisturbedPodTest extends LabTestBase {
  private static final Map<String, Integer> ALL = Holdfast.RDMA_98;

  @Test
  void kubeletRestartsCostNoContainerNoPodAndNoWarningAndAFrozenPluginIsStillKilled() {
    Helm helm = Helm.withChartOf(lab, Samples.root());
    helm.install("holdfast", Holdfast.rdma98(), "");
    holdfast.awaitRollout();
    // A pod whose finished init container had a device dies if the list comes late.
    String running = pods.awaitRunning(pods.create(Map.of(A, 1), true));
    holdfast.imitateCpuRequests();
    try (CpuLoad _ = new CpuLoad(Runtime.getRuntime().availableProcessors())) {
      for (int i = 0; i < Repeats.of(4, 10); i++) {
        kubelet.timeToList(ALL.keySet(), kubelet.restartWithItsUsualWait(i % 2 == 1));
        assertBack(ALL);
      }
      assertThat(pods.isUndisturbed(running)).as("%s", pods.status(running)).isTrue();
      assertNoRestarts();
      assertThat(events.awaitOne("Reregistered"))
          .contains("1000 healthy devices", "the kubelet restarted");
      assertThat(events.warnings()).isEmpty();
      assertThat(holdfast.sockets()).hasSize(ALL.size());
      awaitNoAlert();

      faults.freeze(holdfast.process("plugin"));
      assertThat(events.awaitOne("PluginRestarted")).contains("has not answered", "killed");
      assertBack(ALL);
    }
    helm.run("uninstall holdfast");
  }
}
