package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.LowestCount;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** With the chart's default values, a config change takes devices away only if it says so. */
class ConfigLossTest extends LabTestBase {
  private static final String SHARED = "rdma/a";
  private static final String LEFT = "intel.com/left";
  private static final String RIGHT = "intel.com/right";
  private static final String CPUS = "nokia.k8s.io/exclusive";
  private static final Map<String, Integer> COUNTS = Map.of(SHARED, 20, LEFT, 2, RIGHT, 1, CPUS, 2);
  private static final Map<String, String> GOOD =
      Map.of(
          "nodes.json", rdma("a", 20, "ens24np0"),
          "sriov.json", SriovConfigs.file(Map.of("left", "0-1", "right", "2")),
          "poolconfig-a.yaml", "pools: {exclusive: {cpus: '4-5'}}");
  private static final Map<String, String> TYPOS =
      Map.of(
          "nodes.json", rdma("a", 20, "ens26np0"),
          "sriov.json", SriovConfigs.file(Map.of("left", "0-1", "right", "8")),
          "poolconfig-a.yaml", "pools: {exclusive: {cpus: '44-45'}}");

  private Helm helm;

  @BeforeAll
  void copyChart() {
    helm = Helm.withChartOf(lab, Samples.root());
  }

  @AfterEach
  void uninstall() {
    pods.deleteAll();
    helm.run("uninstall --wait hf");
    holdfast.remove();
  }

  @Test
  void anUpgradeWithoutTheConfigKeepsEveryResource() {
    assertKept(
        () ->
            helm.run(
                "upgrade hf " + helm.chart() + " --set host.sysDir=" + lab.host().path("/sys")),
        "no config file is left",
        "helm rollback");

    assertThat(holdfast.command("forget").out()).contains("is confirmed");
    kubelet.awaitCounts(Map.of(SHARED, 0, LEFT, 0, RIGHT, 0, CPUS, 0));
    pods.deleteAll();
    awaitWell();
    assertThatThrownBy(() -> helm.run("test hf --logs"))
        .hasMessageContaining("no node has a config");
  }

  @Test
  void aSecondFileNamedLikeTheNodeKeepsEveryResource() {
    assertKept(
        () -> helm.upgrade("hf", Map.of("node-2.json", rdma("a", 1, "ens24np0")), ""),
        "is also defined at nodes.json",
        "remove one of the two");
  }

  @Test
  void aWrongDigitKeepsEveryResourceUntilItsLossIsConfirmedInAnyWay() {
    assertKept(
        () -> helm.upgrade("hf", TYPOS, ""),
        "ens26np0",
        "remove the pool",
        "rdma/a=0",
        "forget rdma/a");
    pods.deleteAll();

    assertThat(holdfast.command("forget", CPUS).out())
        .contains("loss of " + CPUS + " is confirmed");
    kubelet.awaitCounts(Map.of(CPUS, 0, RIGHT, 1, SHARED, 20));

    edit(Map.of("sriov.json", SriovConfigs.file(Map.of("left", "0-1"))));
    kubelet.awaitCounts(Map.of(RIGHT, 0, SHARED, 20));

    helm.upgrade("hf", "--set-json watchdog.expect=[\"rdma/a=0\"]");
    holdfast.awaitRollout();
    kubelet.awaitCounts(Map.of(SHARED, 0));
    awaitWell();
    assertBack(Map.of(LEFT, 2));
    assertThat(events.warnings()).extracting(Events.Event::reason).containsOnly("ConfigRejected");
  }

  @Test
  void aDeletedNodeThatLosesItsLabelAlarmsWhilePodsHoldThePool() {
    kubelet.labelNode("role", "rdma");
    install(
        Map.of(
            "a.json",
            RdmaConfigs.fileFor(Map.of("role", "rdma"), RdmaConfigs.pool("a", 20, "ens24np0"))));
    kubelet.awaitCounts(Map.of(SHARED, 20));
    String holder = pods.run(Map.of(SHARED, 1));

    lab.kubectl("delete node " + Lab.NODE);
    // The kubelet registers its Node only when it starts.
    kubelet.restart(false);

    assertAlert("ResourceWithdrawn", SHARED, "default/" + holder);
    kubelet.awaitCounts(Map.of(SHARED, 0));
    helm.upgrade("hf", "--set-string podAnnotations.version=2");
    holdfast.awaitRollout();
    assertAlert("ResourceWithdrawn", SHARED, "default/" + holder);
    assertThat(holdfast.status().text()).contains("default/" + holder);
    assertThat(pods.isUndisturbed(holder)).isTrue();

    pods.delete(holder);
    awaitWell();
    kubelet.labelNode("role", "rdma");
    assertBack(Map.of(SHARED, 20));
  }

  @Test
  void whatTheConfigStatesIsAppliedWithNoWarning() {
    kubelet.labelNode("size", "large");
    Map<String, String> files = new TreeMap<>(GOOD);
    files.put("spare.json", rdma("spare", 3, "ens25np0"));
    files.put(
        "large.json",
        RdmaConfigs.fileFor(Map.of("size", "large"), RdmaConfigs.pool("large", 3, "ens25np0")));
    install(files);
    kubelet.awaitCounts(Map.of("rdma/large", 3, "rdma/spare", 3));

    try (Churn churn = Churn.paced(lab, SHARED)) {
      edit(
          Map.of(
              "spare.json", RdmaConfigs.file(),
              "nodes.json", rdma("a", 10, "ens24np0"),
              "sriov.json", SriovConfigs.file(Map.of("left", "0", "right", "1-2"))));
      kubelet.labelNode("size", "small");
      assertBack(Map.of(SHARED, 10, LEFT, 1, RIGHT, 2));
      kubelet.awaitCounts(Map.of("rdma/large", 0, "rdma/spare", 0));

      // One upgrade renames a pool, removes another and replaces the pod. The two pods overlap for
      // longer than the grace, and the renamed pool has to wait for all that time.
      helm.upgrade(
          "hf",
          Map.of(
              "sriov.json",
              SriovConfigs.file(Map.of("renamed", "0")),
              "poolconfig-a.yaml",
              "pools: {exclusive: {cpus: ''}}"),
          "--set-string podAnnotations.version=2 --set upgrade.minReadySeconds=50");
      Wait.until(
          "the new pod to serve",
          () -> holdfast.pods().size() == 2 && holdfast.hasServed(holdfast.pods().getLast()));
      holdfast.syncConfig();
      holdfast.awaitRollout();
      assertBack(Map.of(SHARED, 10, "intel.com/renamed", 1));
      kubelet.awaitCounts(Map.of(LEFT, 0, RIGHT, 0, CPUS, 0));
      assertThat(churn.failures()).isEmpty();
    }
    Wait.holds("no Warning", Duration.ofSeconds(5), () -> events.warnings().isEmpty());
    awaitWell();
  }

  /** Through the mistake, an upgrade and a restart of the plugin. A pod is left running. */
  private void assertKept(Runnable mistake, String... advice) {
    install(GOOD);
    kubelet.awaitCounts(COUNTS);
    String holder = pods.run(Map.of(SHARED, 1, LEFT, 1, CPUS, 1));
    try (Churn churn = Churn.paced(lab, SHARED);
        LowestCount lowest = new LowestCount(kubelet, SHARED, LEFT, RIGHT, CPUS)) {
      mistake.run();
      holdfast.syncConfig();
      events.awaitWith("ConfigRejected", advice);
      churn.awaitNewPod();

      events.clear();
      helm.upgrade("hf", "--set-string podAnnotations.version=2");
      holdfast.awaitRollout();
      events.awaitWith("ConfigRejected", advice);
      churn.awaitNewPod();

      assertThat(churn.failures()).isEmpty();
      assertThat(lowest.byResource()).isEqualTo(COUNTS);
    }
    holdfast.process("plugin").destroy();
    Wait.until("the plugin to restart", () -> holdfast.restarts("plugin") == 1);
    assertBack(COUNTS);
    assertThat(holdfast.status().text()).contains(advice).contains("Something is wrong");
    assertThat(pods.isUndisturbed(holder)).isTrue();
  }

  private void install(Map<String, String> files) {
    helm.install("hf", files, "");
    holdfast.awaitRollout();
  }

  private void edit(Map<String, String> files) {
    helm.upgrade("hf", files, "");
    holdfast.syncConfig();
  }

  private void awaitWell() {
    Wait.until("all to be well", Duration.ofSeconds(1), () -> holdfast.status().status() == 0);
  }

  private static String rdma(String name, int count, String interfaceName) {
    return RdmaConfigs.file(RdmaConfigs.pool(name, count, interfaceName));
  }
}
