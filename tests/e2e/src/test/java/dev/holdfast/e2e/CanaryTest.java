package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.ReleaseArchive;
import dev.holdfast.e2e.lab.StandInNodes;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A fleet's day, from the release archive alone: its chart, its commands and kubectl holdfast. */
class CanaryTest extends LabTestBase {
  private static final String POOL = "rdma/a";
  private static final String BASE = RdmaConfigs.file(RdmaConfigs.pool("a", 50, "ens24np0"));
  private static final String CANARY =
      RdmaConfigs.fileFor(Map.of("canary", "true"), RdmaConfigs.pool("a", 80, "ens25np0"));
  private static final String TYPO =
      RdmaConfigs.fileFor(Map.of("canary", "typo"), RdmaConfigs.pool("a", 9, "ens25np0"))
          .replace("9,", "\"nine\",");

  private ReleaseArchive archive;

  @BeforeAll
  void installFromTheArchive() {
    archive = ReleaseArchive.unpack(lab);
    archive
        .helm()
        .install(
            "hf",
            Map.of("base.json", BASE, "canary.json", CANARY, "typo.json", TYPO),
            "--set nodeSelector.kubernetes\\.io/hostname="
                + Lab.NODE
                + ",commonLabels.team=net,serviceAccount.name=own");
    holdfast.awaitRollout();
  }

  @BeforeEach
  void leaveTheCanaries() {
    label("no");
    kubelet.awaitCounts(Map.of(POOL, 50));
    Wait.until("all to be well", () -> holdfast.status().status() == 0);
    holdfast.awaitEventsSent();
    events.clear();
  }

  @AfterAll
  void uninstall() {
    archive.helm().run("uninstall hf");
  }

  @Test
  void aLabelMovesTheNodeInAndOutWhilePodsArrive() {
    String holder = pods.run(Map.of(POOL, 1));
    try (Churn churn = Churn.paced(lab, POOL)) {
      for (int round = 0; round < Repeats.of(1, 10); round++) {
        label("true");
        kubelet.awaitCounts(Map.of(POOL, 80));
        assertThat(pods.deviceNodes(pods.run(Map.of(POOL, 1)))).contains("/dev/infiniband/uverbs1");
        label("no");
        kubelet.awaitCounts(Map.of(POOL, 50));
        churn.awaitNewPod();
      }
      assertThat(churn.failures()).isEmpty();
    }
    assertThat(pods.isUndisturbed(holder)).isTrue();
    pods.deleteAll();
    holdfast.awaitEventsSent();
    assertThat(events.warnings()).isEmpty();
    assertThat(holdfast.status().text() + holdfast.page("/metrics"))
        .contains("base.json")
        .doesNotContain("typo.json");
    assertNoRestarts();
  }

  @Test
  void aLabelAlsoMovesTheNodeDuringAnUpgradeAndAKubeletRestart() {
    try (Churn churn = Churn.paced(lab, POOL)) {
      archive.helm().upgrade("hf", "--set podLabels.round=next");
      label("true");
      Wait.until(
          "the new pod to serve",
          () -> holdfast.pods().size() == 2 && holdfast.hasServed(holdfast.pods().getLast()));
      kubelet.awaitCounts(Map.of(POOL, 80));
      label("no");
      kubelet.awaitCounts(Map.of(POOL, 50));
      holdfast.awaitRollout();
      churn.awaitNewPod();
      assertThat(churn.failures()).isEmpty();
    }
    pods.deleteAll();
    lab.killComponent("kubelet");
    label("true");
    kubelet.start();
    assertBack(Map.of(POOL, 80));
    holdfast.awaitEventsSent();
    assertThat(events.warnings()).isEmpty();
    assertNoRestarts();
  }

  @Test
  void aCaptureFromThePodGivesThePodsResult() throws IOException {
    label("true");
    kubelet.awaitCounts(Map.of(POOL, 80));
    Wait.until(
        "the labels to be stored",
        () -> lab.exec("cat", "/var/lib/holdfast/labels.json").contains("\"canary\":\"true\""));
    String inPod =
        "kubectl exec -n kube-system " + holdfast.pod() + " -c plugin -- holdfast-plugin ";
    String expected = archive.run(inPod + "check --verbose").orThrow();
    assertThat(expected).startsWith("rdma/a: 80 devices");

    lab.exec("sh", "-c", inPod + "capture > /run/node.tar.gz");
    Path config =
        Files.createTempDirectory(
            lab.scratch(),
            "config",
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-xr-x")));
    Files.writeString(config.resolve("base.json"), BASE);
    Files.writeString(config.resolve("canary.json"), CANARY);
    assertThat(
            archive
                .run(
                    "holdfast-plugin check --verbose --strict --expect rdma/a=80 --host-root"
                        + " /run/node.tar.gz --config "
                        + config)
                .orThrow())
        .isEqualTo(expected);
    assertThat(archive.run("holdfast-watchdog --version").orThrow())
        .containsPattern("commit ([0-9a-f]{40}|unknown)");
    assertThat(archive.home().resolve("sbom.json")).content().contains("\"glibc\"", "\"openjdk\"");
    assertThat(archive.home().resolve("docs/alerts.md")).isNotEmptyFile();
  }

  @Test
  void helmTestPasses() {
    assertThat(archive.helm().run("test hf --logs")).contains("Asked 1 pod, and found 0 problems");
  }

  @Test
  void kubectlHoldfastTellsTheNodesApart() throws IOException {
    String well = holdfast.page("/status?output=summary");
    assertThat(archive.run("kubectl holdfast --timeout 30").orThrow())
        .contains("1 node: 1 well", "rdma/a: 50 on 1 node", "base.json sha256:");

    label("typo");
    assertThat(events.awaitOne("ConfigRejected")).contains("typo.json:1:");
    try (StandInNodes fleet = new StandInNodes(lab)) {
      int port = fleet.serve("status", well);
      fleet.add("healthy", port);
      fleet.add("two-pods", port, port);
      fleet.add("no-pod");
      fleet.add("no-answer", 1);

      Shell text = archive.run("kubectl holdfast --timeout 30");
      assertThat(text.out())
          .containsPattern("node-1 +unwell +typo.json:1:")
          .contains("5 nodes: 1 well, 1 rollout, 1 absent, 1 silent, 1 unwell")
          .doesNotContain("healthy");
      assertThat(text.status()).isEqualTo(1);
      assertThat(
              Json.parse(archive.run("kubectl holdfast --timeout 30 -o json").out())
                  .get("nodes")
                  .items())
          .extracting(node -> node.get("name").text() + " " + node.get("state").text())
          .containsExactly(
              "healthy well",
              "no-answer silent",
              "no-pod absent",
              "node-1 unwell",
              "two-pods rollout");
      assertThat(archive.run("kubectl holdfast --timeout 30 two-pods").orThrow())
          .contains("stand-in-2:", "stand-in-3:");

      fleet.addWithoutImage("no-image");
      assertThat(archive.run("kubectl holdfast --timeout 30 no-image").out())
          .contains("cannot run: Pending ImagePullBackOff\n");
    }
    JsonValue node =
        Json.parse(archive.run("kubectl holdfast --timeout 30 -ojson " + Lab.NODE).out())
            .get("nodes")
            .items()
            .getFirst();
    assertThat(node.get("causes").raw())
        .isEqualTo(node.get("pods").items().getFirst().get("status", "problems").raw());
    assertThat(archive.run("kubectl holdfast nod-1").status()).isEqualTo(2);
    assertBack(Map.of(POOL, 50));
  }

  private void label(String value) {
    kubelet.labelNode("canary", value);
  }
}
