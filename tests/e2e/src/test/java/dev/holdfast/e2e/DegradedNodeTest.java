package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.ConditionWatch;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Two nodes that should have eight adapters each. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DegradedNodeTest extends LabTestBase {
  private static final String POOL = "rdma/ib";
  private static final String LAST = "0001:17:00.0";

  private Helm helm;
  private Lab second;

  @Override
  Lab startLab() {
    return Lab.start(Lab.version());
  }

  @BeforeAll
  void installOnOneNode() {
    addAdapters(lab);
    helm = Helm.withChartOf(lab, Samples.root());
    helm.install(
        "holdfast",
        config(0),
        "--set watchdog.writeSpread=1s,nodeCondition.enabled=true,nodeCondition.admissionPolicy="
            + (Lab.minor() >= 30)
            + " --set watchdog.expect={rdma/ib=adapters:7@adapters=7,rdma/ib=adapters:8}");
    holdfast.awaitRollout();
  }

  @AfterAll
  void stopTheSecondNode() {
    Optional.ofNullable(second).ifPresent(Lab::close);
  }

  @Test
  @Order(1)
  void aNodeThatJoinsWithSevenIsNeverCalledWellUntilALabelAcceptsIt() {
    try (ConditionWatch condition = new ConditionWatch(lab)) {
      second =
          lab.join(
              2,
              node -> {
                addAdapters(node);
                node.host().function(LAST).unplug();
              });
      events.awaitWith("DevicesMissing", "has 7 working adapters, fewer than the 8 expected");
      Wait.until("the condition", () -> condition.of(second).contains("True"));
      assertThat(condition.of(second)).doesNotContain("False");

      new Kubelet(second).labelNode("adapters", "7");
      Wait.until("its end", () -> condition.of(second).getLast().equals("False"));
      events.awaitWith("ResourceRestored", "Nothing has come back");
      assertThat(condition.of(lab)).doesNotContain("True");
    }
    new Pods(second).proveStarts(Map.of(POOL, 1));
  }

  @Test
  @Order(2)
  void belowMinAdaptersThePodIsToldAndKeepsRunningAndNewPodsGoElsewhere() {
    second.host().function(LAST).plug();
    new Kubelet(second).labelNode("adapters", "8");
    Wait.until(
        "eight adapters",
        () ->
            new Holdfast(second)
                .pages("/metrics")
                .getFirst()
                .contains("adapters{resource=\"rdma/ib\"} 8"));
    helm.upgrade("holdfast", config(8), "");
    holdfast.syncConfig();
    Wait.until("the new config", () -> events.of("ConfigApplied").size() >= 2);
    String trainer = pods.run(Map.of(POOL, 1));

    lab.host().function(LAST).unplug();
    events.awaitWith(
        "DevicesMissing", LAST + " (ib7) is missing", "minAdapters is 8", "default/" + trainer);
    pods.awaitFailure(trainer, LAST + " (ib7) is missing");
    kubelet.awaitAllocatable(Map.of(POOL, 0));
    for (int i = 0; i < 3; i++) {
      String pod = pods.awaitRunning(pods.schedule(Map.of(POOL, 1)));
      assertThat(lab.kubectl("get pod " + pod + " -o jsonpath={.spec.nodeName}"))
          .isEqualTo(second.name());
      assertThat(pods.failures(pod)).isEmpty();
    }
    kubelet.restart(false);
    events.awaitWith("Reregistered", POOL);

    lab.host().function(LAST).plug();
    assertBack(Map.of(POOL, 20));
    assertThat(pods.isUndisturbed(trainer)).isTrue();
  }

  private static void addAdapters(Lab node) {
    for (int i = 0; i < 8; i++) {
      node.host()
          .function("0001:1" + i + ":00.0", "15b3", "1021", "mlx5_core", 0)
          .infiniband("ib" + i)
          .rdma();
    }
    node.addDeviceNodes();
  }

  private static Map<String, String> config(int minAdapters) {
    return Map.of(
        "rdma.json",
        RdmaConfigs.file(
            Map.of(
                "resourceName",
                "ib",
                "rdmaHcaMax",
                20,
                "minAdapters",
                minAdapters,
                "selectors",
                Map.of("deviceIDs", List.of("1021")))));
  }
}
