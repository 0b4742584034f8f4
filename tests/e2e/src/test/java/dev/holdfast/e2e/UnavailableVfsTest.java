package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A reboot after which the VFs are not there yet. */
class UnavailableVfsTest extends RebootTestBase {
  @Test
  void theVfsAppearAMinuteLateAndTheKubeletRestartsMeanwhile() {
    List<Before> all = runOneOfEach();
    reboot(() -> VFS.forEach(vf -> lab.host().function(vf).unplug()));
    assertRunAgain(all.subList(1, all.size()));
    String late = pods.schedule(Map.of(DPDK, 1));
    kubelet.restart(true);
    Wait.holds(
        "the wait",
        Duration.ofMinutes(1),
        () -> pods.containerId(all.getFirst().pod()).isEmpty() && pods.failed().isEmpty());
    VFS.forEach(vf -> lab.host().function(vf).plug());
    assertRunAgain(all);
    assertThat(pods.deviceNodes(pods.awaitRunning(late))).hasSize(2);
    boot.awaitExit();
  }
}
