package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.testkit.RdmaConfigs;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** Upgrades, while device pods are created and deleted. */
abstract class RolloutTestBase extends LabTestBase {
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
    churn = newChurn();
  }

  Churn newChurn() {
    return Churn.paced(lab, POOL);
  }

  @AfterEach
  void stopChurn() {
    churn.close();
  }
}
