package dev.holdfast.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.FakeRuntime;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What the operator is told when pinning is on and does not work. */
@EnabledOnOs(OS.LINUX)
class PinningAlertTest {
  private static final String POOL = "nokia.k8s.io/exclusive";

  @TempDir Path node;

  @Test
  void aRuntimeWithoutNriIsAWarningAndSoIsAContainerThatWasPinnedLate() throws IOException {
    Path socket = node.resolve("nri.sock");
    try (FakeNode fake = new FakeNode(node, 0);
        FakeRuntime runtime = new FakeRuntime(socket)) {
      fake.api.setAllocatable(POOL, "2");
      fake.writeConfig("poolconfig-a.yaml", "pools: {default: {cpus: 0}, exclusive: {cpus: 2-3}}");
      fake.variables.putAll(
          Map.of(
              "HOLDFAST_CPU_PINNING",
              "true",
              "HOLDFAST_NRI_SOCKET",
              socket.toString(),
              "WATCHDOG_NODE_GRACE",
              "2s"));
      fake.start();
      Wait.until("the warning", () -> fake.api.reasons().contains("PluginDegraded"));
      Wait.until(
          "the metrics",
          () -> fake.get("/metrics").contains("holdfast_node_fault{diagnosis=\"pinning_failed\""));
      assertThat(fake.get("/metrics")).contains("holdfast_cpu_pinning_up 0\n");
      assertThat(fake.command("status"))
          .matches(output ->
              output.status() == 1
                  && output.text().contains(socket.toString())
                  && output.text().contains("turn NRI on"));

      runtime.run("dpdk", fake.kubelet.admit("dpdk", POOL, "3"));
      runtime.run("plain");
      runtime.start();
      Wait.until("the recovery", () -> fake.api.reasons().contains("PluginRecovered"));
      assertThat(runtime.cpu("dpdk").getCpus()).isEqualTo("3");
      assertThat(fake.get("/metrics")).contains("holdfast_cpu_pinning_up 1\n");
      assertThat(fake.log("watchdog").lines().filter(line -> line.contains("PinnedLate")))
          .singleElement()
          .asString()
          .contains("default/dpdk")
          .doesNotContain("plain");
      assertThat(fake.api.reasons()).contains("PinnedLate");
    }
  }
}
