package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.LowestCount;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Config and hardware change while pods of a pool that stays are created and deleted. */
class LiveChangeTest extends LabTestBase {
  private static final String STEADY = "rdma/steady";
  private static final Object STEADY_POOL = RdmaConfigs.pool("steady", 50, "ens24np0");

  private static final String TWO_PORTS =
      RdmaConfigs.file(
          STEADY_POOL,
          RdmaConfigs.pool("pair", 4, "ens25np0", "ens30np0"),
          RdmaConfigs.withLinkHealth(RdmaConfigs.pool("linked", 4, "ens25np0")));

  private Churn churn;

  @AfterEach
  void noPodFailedAndNothingRestarted() {
    churn.awaitNewPod();
    churn.close();
    pods.deleteAll();
    assertThat(churn.failures()).isEmpty();
    assertNoRestarts();
  }

  @Test
  void aSeriesOfEditsIsAppliedExceptTheBrokenOne() {
    start(Map.of("rdma.json", RdmaConfigs.file(STEADY_POOL)));
    List<String> steadySocket = holdfast.sockets();

    holdfast.setConfig(
        Map.of(
            "rdma.json", RdmaConfigs.file(STEADY_POOL, RdmaConfigs.pool("extra", 5, "ens25np0"))));
    assertBack(Map.of("rdma/extra", 5));
    assertThat(events.awaitOne("ConfigApplied")).contains("rdma.json", "rdma/extra");

    holdfast.setConfig(
        Map.of(
            "rdma.json",
            RdmaConfigs.file(
                RdmaConfigs.pool("steady", 200, "ens24np0"),
                RdmaConfigs.pool("extra", 9, "ens25np0"))));
    kubelet.awaitCounts(Map.of(STEADY, 200, "rdma/extra", 9));

    holdfast.setConfig(
        Map.of(
            "rdma.json",
            RdmaConfigs.file(
                RdmaConfigs.pool("steady", 30, "ens24np0"),
                RdmaConfigs.pool("extra", 2, "ens25np0"))));
    kubelet.awaitCounts(Map.of(STEADY, 30, "rdma/extra", 2));

    holdfast.setConfig(Map.of("rdma.json", "{\"configList\": ["));
    assertThat(events.awaitOne("ConfigRejected"))
        .contains("rdma.json:1:", "last good version keeps serving");
    assertBack(Map.of(STEADY, 30, "rdma/extra", 2));

    holdfast.setConfig(Map.of("rdma.json", RdmaConfigs.file(STEADY_POOL)));
    kubelet.awaitCounts(Map.of(STEADY, 50, "rdma/extra", 0));
    Wait.until("the removed pool's socket to go", () -> holdfast.sockets().equals(steadySocket));
    assertThat(events.warnings())
        .extracting(Events.Event::reason)
        .containsExactly("ConfigRejected");
  }

  @Test
  void aHeldVfReachesItsNewPoolOnlyWhenItsPodHasEnded() {
    start(Map.of("rdma.json", RdmaConfigs.file(STEADY_POOL), "sriov.json", vfPools("0", "1")));
    String holder = pods.run(Map.of("intel.com/left", 1));
    assertThat(pods.variable(holder, "PCIDEVICE_INTEL_COM_LEFT")).isEqualTo("0000:d8:01.0");

    holdfast.setConfig(
        Map.of("rdma.json", RdmaConfigs.file(STEADY_POOL), "sriov.json", vfPools("1", "0")));
    kubelet.awaitCounts(Map.of("intel.com/left", 1, "intel.com/right", 0));
    Wait.until(
        "status to name the holder",
        () -> holdfast.status().text().contains("the pod default/" + holder + " holds it"));
    assertThat(pods.awaitAdmission(pods.create(Map.of("intel.com/right", 1))).get("phase").text())
        .isEqualTo("Failed");

    pods.delete(holder);
    kubelet.awaitCounts(Map.of("intel.com/right", 1));
    assertThat(pods.variable(pods.run(Map.of("intel.com/right", 1)), "PCIDEVICE_INTEL_COM_RIGHT"))
        .isEqualTo("0000:d8:01.0");
  }

  @Test
  void aChangeOfTheNodesLabelsChoosesAnotherCpuFile() {
    kubelet.labelNode("size", "small");
    start(
        Map.of(
            "rdma.json",
            RdmaConfigs.file(STEADY_POOL),
            "poolconfig-small.yaml",
            "{nodeSelector: {size: small}, pools: {exclusive: {cpus: '2'}}}",
            "poolconfig-large.yaml",
            "{nodeSelector: {size: large}, pools: {exclusive: {cpus: '2-5'}}}"));
    kubelet.awaitCounts(Map.of("nokia.k8s.io/exclusive", 1));
    kubelet.labelNode("size", "large");
    assertBack(Map.of("nokia.k8s.io/exclusive", 4));
    assertThat(events.warnings()).isEmpty();
  }

  @Test
  void newVfsAreServedWithoutAnEvent() {
    start(
        Map.of(
            "rdma.json",
            RdmaConfigs.file(STEADY_POOL),
            "sriov.json",
            "{\"resourceList\": [{\"resourceName\": \"late\", \"selectors\": {\"pfNames\":"
                + " [\"ens31np0\"]}}]}"));
    FakeHost host = lab.host();

    for (int i = 0; i < 2; i++) {
      host.function(FakeHost.address(0xaf, i + 1), "15b3", "101c", "mlx5_core", 1)
          .ethernet("late" + i)
          .virtualOf("0000:af:00.0", i);
    }
    assertBack(Map.of("intel.com/late", 2));
    assertThat(events.all()).isEmpty();
  }

  @Test
  void aLostAdapterRaisesOneEventAndItsReturnAnother() {
    start(Map.of("rdma.json", TWO_PORTS));
    FakeHost host = lab.host();
    awaitStoredCount("rdma/pair");

    host.function("0000:86:00.0").unplug();
    assertThat(events.awaitOne("DevicesMissing")).contains("rdma/pair", "1 of the 2 adapters");
    assertBack(Map.of("rdma/pair", 4));
    host.function("0000:86:00.0").plug();
    assertThat(events.awaitOne("ResourceRestored")).contains("rdma/pair");
    assertThat(events.all()).extracting(Events.Event::count).containsExactly(1, 1);
  }

  @Test
  void aLinkLowersTheCountOnlyWhenItStaysDown() {
    start(Map.of("rdma.json", TWO_PORTS));
    awaitStoredCount("rdma/linked");

    FakePciFunction port = lab.host().function("0000:5e:00.0");
    try (LowestCount lowest = new LowestCount(kubelet, "rdma/linked")) {
      for (int flap = 0; flap < 8; flap++) {
        port.carrier("ens25np0", flap % 2 == 1);
        Wait.holds("the count stays", Duration.ofMillis(600), () -> lowest.get() >= 4);
      }
    }
    port.carrier("ens25np0", false);
    kubelet.awaitCounts(Map.of("rdma/linked", 0, "rdma/pair", 4));
    events.awaitWith("DevicesMissing", "rdma/linked has 0 healthy devices", "link", "is down");
    port.carrier("ens25np0", true);
    assertBack(Map.of("rdma/linked", 4));
    events.awaitWith("ResourceRestored", "rdma/linked is back");
    // The flaps are an alarm of their own, if the scans have caught enough of them.
    assertThat(events.all())
        .filteredOn(event -> !event.message().matches(".*(keeps going down|are up again).*"))
        .extracting(Events.Event::count)
        .containsExactly(1, 1);
  }

  @Test
  void fewerDevicesThanBeforeARebootAlertUntilTheOperatorResetsTheMemory() {
    Map<String, String> files =
        Map.of("rdma.json", RdmaConfigs.file(STEADY_POOL), "sriov.json", vfPools("0-1", "2-3"));
    deployAfresh(files, Map.of());
    awaitStoredCount("intel.com/left");
    lab.kubectl("delete daemonset --cascade=foreground -n kube-system holdfast");
    FakePciFunction vf = lab.host().function("0000:d8:01.1");
    vf.unplug();
    try {
      holdfast.deploy(files, Map.of());
      churn = Churn.paced(lab, STEADY);
      assertThat(events.awaitOne("DevicesMissing"))
          .contains("intel.com/left", "expected 2", "sent 1");
      assertThat(holdfast.command("forget", "intel.com/left").status()).isZero();
      assertThat(events.awaitOne("ResourceRestored")).contains("intel.com/left", "expected 1");
    } finally {
      vf.plug();
    }
  }

  private void awaitStoredCount(String resource) {
    Wait.until(
        "the count to be remembered",
        () -> lab.exec("cat", "/var/lib/holdfast/counts.json").contains(resource));
  }

  private void start(Map<String, String> files) {
    deployAfresh(files, Map.of());
    churn = Churn.paced(lab, STEADY);
  }

  private static String vfPools(String left, String right) {
    return SriovConfigs.file(Map.of("left", left, "right", right));
  }
}
