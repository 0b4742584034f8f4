package dev.holdfast.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.observe.NodeView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What {@code kubectl holdfast} and the alerts read, from both programs as they run. */
@EnabledOnOs(OS.LINUX)
class HttpStatusTest {
  @Test
  void followsALabelAFaultAndAPause(@TempDir Path root) throws IOException {
    try (FakeNode node = new FakeNode(root, 4)) {
      node.writeConfig("base.json", RdmaConfigs.file(RdmaConfigs.pool("a", 3, "ens24np0")));
      node.writeConfig(
          "canary.json",
          RdmaConfigs.fileFor(Map.of("canary", "true"), RdmaConfigs.pool("a", 5, "ens24np0")));
      node.start();
      String base =
          "resource\trdma/a\t3\nfile\tbase.json\t" + hash(node, "base.json") + "\nstate\twell\n";
      awaitSummary(node, base);

      node.api.label("canary", "true");
      String hash = hash(node, "canary.json");
      awaitSummary(node, "resource\trdma/a\t5\nfile\tcanary.json\t" + hash + "\nstate\twell\n");
      assertThat(node.get("/metrics").lines())
          .filteredOn(line -> line.startsWith("holdfast_config_file_info"))
          .containsExactly(
              "holdfast_config_file_info{file=\"canary.json\",sha256=\"" + hash + "\"} 1");
      assertThat(List.of(node.get("/status"), node.command("status").text()))
          .allMatch(text -> text.contains("canary.json  sha256:" + hash.substring(0, 12)));

      node.api.label("canary", "false");
      awaitSummary(node, base);
      node.api.label("canary", "true");
      awaitSummary(node, hash + "\nstate\twell\n");
      assertThat(node.api.events()).noneMatch(event -> event.get("type").text().equals("Warning"));

      node.api.annotate(NodeView.PAUSE_ANNOTATION, "true");
      awaitSummary(node, "has paused the watchdog\nstate\tpaused\n");

      node.writeConfig("canary.json", "{\"configList\": [");
      awaitSummary(node, "state\tunwell\n");
      assertThat(node.get("/status?output=summary")).contains("cause\tcanary.json:1:", hash);
      assertThat(node.get("/metrics"))
          .contains("holdfast_fault_info{file=\"canary.json\",cause=\"canary.json:1:");
      assertThatThrownBy(() -> node.get("/status?output=yaml")).hasMessageContaining("400");
    }
  }

  @Test
  void namesNoWorkloadsPodAndQuotesNoConfig(@TempDir Path root) throws IOException {
    try (FakeNode node = new FakeNode(root, 4)) {
      node.writeConfig("sriov.json", SriovConfigs.file(Map.of("left", "0", "right", "1")));
      node.variables.putAll(
          Map.of("WATCHDOG_EXPECT", "intel.com/right=1,rdma/idle=3", "WATCHDOG_NODE_GRACE", "2s"));
      node.start();
      node.kubelet.hold("secret-trainer", "intel.com/left", "0000:d8:01.0");
      node.writeConfig("sriov.json", SriovConfigs.file(Map.of("left", "1", "right", "0")));
      Wait.until(
          "the holder", () -> node.command("status").text().contains("secret-trainer holds it"));
      node.writeConfig(
          "bad.json",
          "{\"configList\": [{\"resourceName\": \"b\", \"rdmaHcaMax\": \"secret-value\"}]}");
      node.writeConfig("idle.json", RdmaConfigs.file(RdmaConfigs.pool("idle", 3, "secret-link")));
      Wait.until(
          "both values",
          () ->
              Stream.of("secret-value", "secret-link")
                  .allMatch(node.command("status").text()::contains));
      Wait.until(
          "the alarm",
          () -> node.get("/metrics").contains("holdfast_fault_info{resource=\"intel.com/right"));
      assertThat(node.get("/status")).contains("1 waiting for a pod", "bad.json:1:");
      for (String page :
          List.of("/status", "/status?output=json", "/status?output=summary", "/metrics")) {
        assertThat(node.get(page)).doesNotContain("secret");
      }
    }
  }

  private static String hash(FakeNode node, String file) {
    return Shell.must("sha256sum", node.root.resolve("config/" + file).toString()).substring(0, 64);
  }

  private static void awaitSummary(FakeNode node, String end) {
    Wait.until(end, () -> node.get("/status?output=summary").endsWith(end));
  }
}
