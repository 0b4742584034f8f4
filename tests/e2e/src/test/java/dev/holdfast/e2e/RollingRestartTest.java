package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.LowestCount;
import dev.holdfast.e2e.lab.Sampler;
import dev.holdfast.testkit.Repeats;
import org.junit.jupiter.api.Test;

/** Rollouts that succeed, while pods arrive without pause. */
class RollingRestartTest extends RolloutTestBase {
  @Override
  Churn newChurn() {
    return new Churn(lab, POOL);
  }

  @Test
  void rollingRestartsFailNoPodAndNeverLowerTheCount() {
    try (LowestCount lowest = new LowestCount(kubelet, POOL);
        Sampler states = new Sampler(() -> holdfast.pages("/status?output=summary"))) {
      for (int i = 0; i < Repeats.of(1, 10); i++) {
        holdfast.roll();
        holdfast.awaitRollout();
      }
      churn.awaitNewPod();
      assertThat(lowest.get()).isEqualTo(50);
      assertThat(states.samples()).isNotEmpty().noneMatch(page -> page.contains("unwell"));
    }
    assertThat(churn.failures()).isEmpty();
    assertThat(events.warnings()).isEmpty();
    System.out.println("pods started during the rolling restarts: " + churn.started());
    // The handover must not leave the kubelet blind to the next loss.
    kubelet.timeToList(FULL.keySet(), faults.cutStreams(holdfast.process("plugin")));
    assertBack(FULL);
  }
}
