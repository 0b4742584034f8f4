package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.LowestCount;
import dev.holdfast.testkit.RdmaConfigs;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Upgrades, while device pods are created and deleted without pause. One subclass per kubelet
 * generation.
 */
abstract class RollingRestarts extends LabTestBase {
  static final String POOL = "rdma/pool";
  static final Map<String, Integer> FULL = Map.of(POOL, 50);
  static final String DAEMONSET = "daemonset/holdfast -n kube-system";

  Churn churn;

  @BeforeAll
  void deploy() {
    holdfast.deploy(
        Map.of("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("pool", 50, "ens24np0"))), Map.of());
  }

  @BeforeEach
  void startChurn() {
    holdfast.awaitEventsSent();
    events.clear();
    churn = new Churn(lab, POOL);
  }

  @AfterEach
  void stopChurn() {
    churn.close();
  }

  @Test
  void rollingRestartsFailNoPodAndNeverLowerTheCount() {
    try (LowestCount lowest = new LowestCount(kubelet, POOL)) {
      for (int i = 0; i < Lab.repeats(2, 10); i++) {
        roll();
        holdfast.awaitRollout();
      }
      churn.awaitNewPod();
      assertThat(lowest.get()).isEqualTo(50);
    }
    assertThat(churn.failures()).isEmpty();
    assertThat(events.warnings()).isEmpty();
    System.out.println("pods started during the rolling restarts: " + churn.started());
    // The handover must not leave the kubelet blind to the next loss.
    kubelet.timeToList(FULL.keySet(), faults.cutStreams(holdfast.process("plugin")));
    assertBack(FULL);
  }

  void roll() {
    lab.kubectl(
        "patch " + DAEMONSET + " -p",
        "{\"spec\": {\"template\": {\"metadata\": {\"annotations\": {\"roll\": \""
            + System.nanoTime()
            + "\"}}}}}");
  }
}
