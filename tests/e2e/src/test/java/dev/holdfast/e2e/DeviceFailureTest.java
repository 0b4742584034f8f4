package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.ConditionWatch;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Links and VFs fail under running pods, with configs that know nothing of Holdfast. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DeviceFailureTest extends LabTestBase {
  private static final String IB = "rdma/ib";
  private static final String NET = "intel.com/net";
  private static final String DPDK = "intel.com/dpdk";
  private static final String PF = "0000:d8:00.0";

  private Helm helm;

  @BeforeAll
  void install() {
    lab.host().function("0000:86:00.0").carrier("ens30np0", false);
    helm = Helm.withChartOf(lab, Samples.root());
    helm.install(
        "holdfast",
        Map.of(
            "rdma.json",
            RdmaConfigs.file(RdmaConfigs.pool("ib", 10, "ens30np0", "ens31np0")),
            "sriov.json",
            """
            {"resourceList": [{"resourceName": "net", "selectors": {"drivers": ["iavf"]}},
                              {"resourceName": "dpdk", "selectors": {"drivers": ["vfio-pci"]}}]}
            """),
        "--set watchdog.nodeGrace=16s,watchdog.writeSpread=1s,nodeCondition.enabled=true"
            + ",nodeCondition.admissionPolicy="
            + (Lab.minor() >= 30));
    holdfast.awaitRollout();
    awaitWell();
  }

  @AfterAll
  void uninstall() {
    helm.run("uninstall holdfast --no-hooks");
  }

  @Test
  @Order(1)
  void routineWorkAndAPortWithoutACableRaiseNoAlarm() {
    for (int index = 4; index < 6; index++) {
      lab.host()
          .function(FakeHost.address(0xd8, index + 8), "8086", "1889", "iavf", 1)
          .virtualOf(PF, index)
          .ethernet("ens1f0v" + index);
      // A PF resets its link when VFs are made.
      lab.host().write(carrierLosses(), index * 2);
    }
    kubelet.awaitCounts(Map.of(NET, 4));
    lab.host().function("0000:d8:01.5").bind("vfio-pci");
    lab.addDeviceNodes();
    kubelet.awaitCounts(Map.of(NET, 3, DPDK, 3));
    String pod = pods.run(Map.of(NET, 1));
    String vf = pods.variable(pod, "PCIDEVICE_INTEL_COM_NET");
    lab.host().remove(lab.host().function(vf).path() + "/net");
    awaitWell();

    try (ConditionWatch condition = new ConditionWatch(lab)) {
      holdfast.roll();
      holdfast.awaitRollout();
      assertBack(Map.of(IB, 10, NET, 3, DPDK, 3));
      holdfast.awaitEventsSent();
      assertThat(condition.of(lab)).containsExactly("False");
    }
    assertThat(pods.failures(pod)).isEmpty();
    pods.deleteAll();
    assertThat(events.warnings()).isEmpty();

    faults.reboot();
    assertBack(Map.of(IB, 10, NET, 3, DPDK, 3));
    Wait.holds(
        "no alarm", Duration.ofSeconds(10), () -> holdfast.alerts().orElse(List.of()).isEmpty());
    holdfast.awaitEventsSent();
    assertThat(events.reasons()).doesNotContain("DevicesMissing");
  }

  @Test
  @Order(2)
  void aLinkThatIsDownAndOneThatFlapsAreNamedWithTheirPodsAndEnd() {
    String shares = pods.run(Map.of(IB, 1));
    String hasVf = pods.run(Map.of(DPDK, 1));
    setInfiniBandPort("1: DOWN");
    lab.host().write(carrierLosses(), 20);

    assertAlert("DevicesMissing", DPDK, PF + " (ens1f0) keeps going down", "default/" + hasVf);
    assertAlert("DevicesMissing", IB, "0000:af:00.0 (ens31np0) is down", "default/" + shares);
    pods.awaitFailure(shares, "the link of 0000:af:00.0 (ens31np0) is down");
    pods.awaitFailure(hasVf, "keeps going down");
    assertThat(holdfast.page("/metrics"))
        .contains("device=\"0000:af:00.0\",interface=\"ens31np0\",state=\"link_down\"} 1");
    assertThat(kubelet.count(IB)).isEqualTo(10);

    setInfiniBandPort("4: ACTIVE");
    awaitNoAlert();
    events.awaitWith("ResourceRestored", "The links of " + IB + " are up again");
    assertBack(Map.of(IB, 10, NET, 3));
    assertThat(List.of(shares, hasVf)).allMatch(pods::isUndisturbed);
    pods.deleteAll();
  }

  @Test
  @Order(3)
  void aLostVfIsStillNamedByTheNextHoldfastPod() {
    String pod = pods.run(Map.of(DPDK, 1));
    String vf = pods.variable(pod, "PCIDEVICE_INTEL_COM_DPDK");
    lab.host().function(vf).unplug();
    pods.awaitFailure(pod, vf + " on ens1f0 is missing");
    pods.awaitFailure(pod, "cannot start a container again");

    lab.kubectl("delete pod -n kube-system " + holdfast.pod());
    holdfast.awaitRollout();
    Wait.until(
        "status to name it",
        Duration.ofSeconds(1),
        () ->
            holdfast.status().text().contains(vf + " on ens1f0 is missing; pods: default/" + pod));
    lab.host().function(vf).plug();
    awaitNoAlert();
    events.awaitWith("ResourceRestored", DPDK + " is back", "expected 3, sent 3");
    assertBack(Map.of(DPDK, 3));
    pods.deleteAll();
  }

  @Test
  @Order(4)
  void theTokenCanWriteNoOtherEventOnAPod() {
    Assumptions.assumeTrue(Lab.minor() >= 30, "admission policies need Kubernetes 1.30");
    String token =
        lab.kubectl(
                "create token holdfast -n kube-system --bound-object-kind Pod --bound-object-name "
                    + holdfast.pod())
            .strip();
    assertThat(createEvent(token, "DeviceFailed", Lab.NODE).status()).isZero();
    assertThat(createEvent(token, "Killing", Lab.NODE).err()).contains("only DeviceFailed");
    assertThat(createEvent(token, "DeviceFailed", "node-9").err()).contains("its own Node");
  }

  @Test
  @Order(5)
  void anEditThatWaitedForALostVfLeavesNoAlarm() {
    String vf = "0000:d8:01.0";
    lab.host().function(vf).unplug();
    Wait.until(
        "status to name it",
        Duration.ofSeconds(1),
        () -> holdfast.status().text().contains(vf + " on ens1f0 is missing"));
    holdfast.setConfig(
        Map.of(
            "sriov.json",
            """
            {"resourceList": [{"resourceName": "net", "selectors": {"pciAddresses": ["%s"]}}]}
            """
                .formatted(vf)));
    events.awaitWith("ConfigRejected", NET);

    lab.host().function(vf).plug();
    assertBack(Map.of(NET, 1));
    awaitNoAlert();
    assertThat(holdfast.status().text()).containsPattern(NET + " +1 +1 +1 ");
  }

  private Shell createEvent(String token, String reason, String node) {
    return lab.attempt(
        """
        {apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: tried, namespace: kube-public},
         regarding: {kind: Pod, namespace: kube-public, name: any}, type: Warning, reason: %s, action: Try,
         reportingController: holdfast, reportingInstance: %s, eventTime: "2030-01-01T00:00:00.000000Z"}
        """
            .formatted(reason, node)
            .replaceFirst("^", "---\n"),
        "kubectl",
        "create",
        "--dry-run=server",
        "--validate=false",
        "--token",
        token,
        "-f",
        "-");
  }

  private void awaitWell() {
    Wait.until("the condition", () -> kubelet.condition().get("status").text().equals("False"));
  }

  private void setInfiniBandPort(String state) {
    lab.host().write("/sys/class/infiniband/mlx5_3/ports/1/state", state);
  }

  private String carrierLosses() {
    return lab.host().function(PF).path() + "/net/ens1f0/carrier_down_count";
  }
}
