package dev.holdfast.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The chart with Helm, the Node condition with its policy, and the alerts with Prometheus. */
class ChartTest extends LabTestBase {

  private Helm helm;

  @BeforeAll
  void copyChartToWhereTheNodeCanReadIt() {
    helm = Helm.withChartOf(lab, Samples.root());
  }

  @AfterEach
  void uninstallLeavesNothingBehind() {
    helm.run("uninstall hf --wait");
    Wait.until("the pods to go", () -> holdfast.pods().isEmpty());
    assertThat(holdfast.sockets()).isEmpty();
    assertThat(condition().isPresent()).isFalse();
    assertThat(
            lab.kubectl(
                "get clusterroles,roles,serviceaccounts,jobs,validatingadmissionpolicies -A -o"
                    + " name"))
        .doesNotContain("-hf", "/hf");
    events.clear();
  }

  @Test
  void thePluginInstallsAndUpgradesAndItsConditionFollowsAFault() throws IOException {
    install("--set nodeCondition.enabled=true");
    assertBack(Holdfast.RDMA_98);
    Wait.until("a condition", () -> condition().get("status").text().equals("False"));

    String old = holdfast.pod();
    Path fleet =
        Files.copy(
            Samples.root().resolve("scripts/kubectl-holdfast"),
            lab.scratch().resolve("kubectl-holdfast"),
            StandardCopyOption.REPLACE_EXISTING);
    helm.upgrade("hf", "--set watchdog.mode=observe,log.format=json,cdi.enabled=true");
    Wait.until(
        "kubectl holdfast to show the rollout",
        Duration.ofSeconds(1),
        () ->
            lab.exec("env", "TMPDIR=/run", "bash", fleet.toString()).contains("1 node: 1 rollout"));
    holdfast.awaitRollout();
    assertThat(holdfast.pod()).isNotEqualTo(old);
    assertThat(holdfast.logs("plugin").lines())
        .allMatch(line -> Unchecked.get(() -> Json.parse(line)).get("message").isPresent());
    assertThat(lab.exec("ls", "/var/run/cdi")).contains("holdfast-");
    assertBack(Holdfast.RDMA_98);

    faults.displace(A);
    Wait.until("the condition to turn", () -> condition().get("status").text().equals("True"));
    assertThat(condition().get("reason").text()).isEqualTo("ResourceLost");
    assertThat(condition().get("message").text()).contains(A);
  }

  @Test
  void theWatchdogAloneInstallsAndUpgrades() {
    install(
        "--set"
            + " mode=watchdog-only,nodeCondition.enabled=true,watchdog.expect={vendor.example/gpu=max}");
    Wait.until("a condition", () -> condition().get("status").text().equals("False"));
    helm.upgrade(
        "hf",
        "--set"
            + " watchdog.expect={vendor.example/gpu=4},watchdog.startupGrace=0s,watchdog.nodeGrace=1s");
    holdfast.awaitRollout();
    assertThat(events.awaitOne("ResourceLost"))
        .contains("vendor.example/gpu", "no plugin has registered it");
    Wait.until("the condition to turn", () -> condition().get("status").text().equals("True"));
  }

  @Test
  void aPodsTokenCanPatchOnlyItsOwnNode() throws IOException {
    lab.apply(
        "{\"apiVersion\": \"v1\", \"kind\": \"Node\", \"metadata\": {\"name\": \"node-2\"},"
            + " \"spec\": {\"unschedulable\": true}}");
    try {
      install("");
      String token =
          Files.readString(
              Path.of(
                  "/proc/"
                      + holdfast.process("watchdog").pid()
                      + "/root/var/run/secrets/kubernetes.io/serviceaccount/token"));

      String own =
          "{'status': {'allocatable': {'a.example/b': '0'}, 'conditions': [{'type':"
              + " 'DevicePluginProblem', 'status': 'Unknown'}]}}";
      assertThat(patchAs(token, "node-1", own))
          .contains("a.example/b", "Unknown")
          .doesNotContain("Forbidden");
      assertThat(patchAs(token, "node-2", own)).contains("403", "may change only its own Node");
      for (String metadata :
          List.of(
              "'labels': {'a': 'b'}",
              "'labels': null",
              "'annotations': {'a': 'b'}",
              "'finalizers': ['a.example/b']",
              "'ownerReferences': [{'apiVersion': 'v1', 'kind': 'Node', 'name': 'a', 'uid':"
                  + " 'b'}]")) {
        assertThat(patchAs(token, "node-1", "{'metadata': {" + metadata + "}}"))
            .as(metadata)
            .contains("403", "may not change its Node's labels or other metadata");
      }
      for (String status :
          List.of(
              "'conditions': [{'type': 'Ready', 'status': 'False'}]",
              "'conditions': [{'type': 'Ready', '$patch': 'delete'}]",
              "'allocatable': {'cpu': '0'}",
              "'capacity': {'a.example/b': '9'}",
              "'addresses': [{'type': 'InternalIP', 'address': '192.0.2.1'}]")) {
        assertThat(patchAs(token, "node-1", "{'status': {" + status + "}}"))
            .as(status)
            .contains("403", "may change only its own condition");
      }
    } finally {
      lab.kubectl("delete node node-2");
    }
  }

  @Test
  void prometheusFiresTheShippedAlertDuringAFaultAndClearsIt() throws IOException {
    install("--set watchdog.mode=observe");
    String target = holdfast.pods().getFirst().get("status", "podIP").text() + ":9753";
    Path config =
        Files.writeString(
            lab.scratch().resolve("prometheus.yaml"),
            """
            global: {scrape_interval: 1s, evaluation_interval: 1s}
            rule_files: [%s/files/alerts.yaml]
            scrape_configs: [{job_name: holdfast, static_configs: [{targets: ["%s"], labels: {node: node-1}}]}]
            """
                .formatted(helm.chart(), target));
    Process prometheus =
        lab.background(
            lab.scratch().resolve("prometheus.log"),
            "prometheus",
            "--config.file",
            config.toString(),
            "--storage.tsdb.path",
            "/run/prometheus",
            "--web.listen-address",
            "127.0.0.1:9090");
    try {
      Wait.until(
          "a scrape",
          () -> fetch("127.0.0.1:9090/api/v1/query?query=holdfast_plugin_up").contains("\"1\""));
      assertThat(firing()).isEmpty();
      faults.displace(A);
      Wait.until("the alert", Duration.ofSeconds(1), () -> !firing().isEmpty());
      assertThat(firing()).containsExactly("HoldfastResourceLost " + A);
      assertThat(fetch("127.0.0.1:9090/api/v1/alerts"))
          .contains(
              "Cause: the kubelet does not list",
              "Devices: expected 1000, kubelet 0",
              "alerts.md#");
      assertEveryQueryOfTheDashboardHasData();
      Shell.run(Map.of(), fetch(target + "/metrics"), List.of("promtool", "check", "metrics"))
          .orThrow();

      faults.cutStreams(holdfast.process("plugin"));
      Wait.until("the alert to clear", () -> firing().isEmpty());
      assertBack(Holdfast.RDMA_98);
    } finally {
      prometheus.descendants().forEach(ProcessHandle::destroy);
    }
  }

  private void assertEveryQueryOfTheDashboardHasData() throws IOException {
    List<JsonValue> panels =
        Json.parse(Files.readString(helm.chart().resolve("files/dashboard.json")))
            .get("panels")
            .items();
    assertThat(panels)
        .flatExtracting(panel -> panel.get("targets").items())
        .extracting(target -> target.get("expr").text().replaceAll("\\$(node|resource)", ".*"))
        .isNotEmpty()
        .allSatisfy(query ->
            assertThat(
                    Json.parse(
                            fetch(
                                "127.0.0.1:9090/api/v1/query?query="
                                    + URLEncoder.encode(query, UTF_8)))
                        .get("data", "result")
                        .items())
                .as(query)
                .isNotEmpty());
  }

  private void install(String values) {
    helm.install(
        "hf",
        Holdfast.rdma98(),
        "--set nodeSelector.kubernetes\\.io/hostname=" + Lab.NODE + " " + values);
    holdfast.awaitRollout();
  }

  private JsonValue condition() {
    return kubelet.condition();
  }

  /** Not with kubectl, which would first get the Node, as the token may not. */
  private String patchAs(String token, String node, String patch) {
    return lab.exec(
        "curl",
        "-sS",
        "--noproxy",
        "*",
        "--cacert",
        "tls.crt",
        "-X",
        "PATCH",
        "-H",
        "Authorization: Bearer " + token,
        "-H",
        "Content-Type: application/strategic-merge-patch+json",
        "-d",
        patch.replace('\'', '"'),
        "https://127.0.0.1/api/v1/nodes/" + node + "/status?dryRun=All");
  }

  private List<String> firing() {
    return Unchecked.get(() -> Json.parse(fetch("127.0.0.1:9090/api/v1/alerts")))
        .get("data", "alerts")
        .items()
        .stream()
        .filter(alert -> alert.get("state").text().equals("firing"))
        .map(alert ->
            alert.get("labels", "alertname").text() + " " + alert.get("labels", "resource").text())
        .toList();
  }

  private String fetch(String address) {
    return lab.fetch(address).orThrow();
  }
}
