package dev.holdfast.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What an operator sees when a new pod has nothing to serve. */
@EnabledOnOs(OS.LINUX)
class FirstStartTest {
  @TempDir Path root;

  @Test
  void aNodeWithoutTheHardwareIsQuietAndStatusSaysWhy() throws IOException {
    try (FakeNode node = new FakeNode(root, 0)) {
      node.writeConfig("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("absent", 10, "ib7")));
      node.start();

      Wait.holds("no event", Duration.ofSeconds(5), () -> node.api.events().isEmpty());
      assertThat(node.command("status").text())
          .contains(
              "Why rdma/absent is empty",
              "ifNames matches nothing: wanted \"ib7\"; the node has",
              "ens24np0");
      assertThat(node.log("plugin") + node.log("watchdog")).doesNotContain("WARN", "ERROR");
    }
  }

  @Test
  void aBadConfigIsNamedWithItsPlace() throws IOException {
    try (FakeNode node = new FakeNode(root, 0)) {
      node.writeConfig(
          "config.json",
          RdmaConfigs.file(RdmaConfigs.pool("a", 5, "ens24np0")).replace(":5", ":\"5\""));
      node.launch();

      String cause = "configList[0].rdmaHcaMax: found the text \"5\"; write a whole number";
      Wait.until("the event", () -> node.api.reasons().contains("ConfigRejected"));
      assertThat(
              node.api
                  .events()
                  .get(node.api.reasons().indexOf("ConfigRejected"))
                  .get("message")
                  .text())
          .contains("config.json:1:", cause);
      assertThat(node.log("plugin")).contains(cause).doesNotContain("Exception", "at dev.");
      assertThatThrownBy(() -> node.get("/readyz")).hasMessageContaining("503");
    }
  }
}
