package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A restarted kubelet admits its pods again at a time that no plugin can delay, and other nodes'
 * load would make the list late. So this test runs alone.
 */
@Tag(LabTestBase.ALONE)
class UndisturbedPodTest extends LabTestBase {
  private static final Map<String, Integer> ALL = Holdfast.RDMA_98;

  @Test
  void kubeletRestartsCostNoContainerNoPodAndNoWarning() {
    holdfast.deploy(Holdfast.rdma98(), Map.of());
    // A pod whose finished init container had a device dies if the list comes late.
    String running = pods.awaitRunning(pods.create(Map.of(A, 1), true));
    for (int i = 0; i < Lab.repeats(4, 10); i++) {
      kubelet.timeToList(ALL.keySet(), kubelet.restart(i % 2 == 1));
      assertBack(ALL);
    }
    assertThat(pods.isUndisturbed(running)).as("%s", pods.status(running)).isTrue();
    assertNoRestarts();
    assertThat(events.awaitOne("Reregistered"))
        .contains("1000 healthy devices", "the kubelet restarted");
    assertThat(events.warnings()).isEmpty();
    assertThat(holdfast.sockets()).hasSize(ALL.size());
    awaitNoAlert();
  }
}
