package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.RdmaConfigs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What the process loads is what it takes memory for, on every node. */
@EnabledOnOs(OS.LINUX)
class LoadedClassesTest {
  @Test
  void aPluginThatServesLoadsNothingOfTheToolsOrOfPinning(@TempDir Path node) throws Exception {
    FakeHost.standard(node.resolve("host"), 4);
    Files.writeString(
        Files.createDirectories(node.resolve("config")).resolve("rdma.json"),
        RdmaConfigs.file(RdmaConfigs.pool("a", 4, "ens24np0")));
    try (FakeKubelet kubelet = new FakeKubelet(node)) {
      kubelet.start();
      Map<String, String> variables = NodeVariables.of(node, kubelet);
      Path classes = node.resolve("classes");
      variables.put("_JAVA_OPTIONS", "-XX:DumpLoadedClassList=" + classes);
      try (PluginProcess plugin = new PluginProcess(node, variables)) {
        await().atMost(Duration.ofMinutes(1)).until(() -> kubelet.serves("rdma/a", 4));
        var _ = kubelet.allocate("rdma/a", "0");
        plugin.process.destroy();
        assertThat(plugin.exitStatus()).as(plugin::log).isZero();
      }
      assertThat(Files.readAllLines(classes))
          .anyMatch(line -> line.contains("plugin/core/DevicePlugin"))
          .noneMatch(
              Pattern.compile("plugin/(tools|capture|pinning|nri)/|commons/compress")
                  .asPredicate());
    }
  }
}
