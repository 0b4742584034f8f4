package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** WATCHDOG_SYNC_ALLOCATABLE, over real sockets. */
@EnabledOnOs(OS.LINUX)
@Execution(ExecutionMode.CONCURRENT)
class AllocatableTest {
  private static final String GPU = "vendor.io/gpu";
  private static final String MIG = "vendor.io/mig";

  private GuardedNode node;

  @BeforeEach
  void setUp(@TempDir Path root) throws IOException {
    node = new GuardedNode(root);
    node.variables.put("WATCHDOG_SYNC_ALLOCATABLE", "true");
  }

  @AfterEach
  void tearDown() {
    node.close();
  }

  @Test
  void aLossWithNoTraceAndTheReturnAreWrittenAlsoAfterARefusal() throws IOException {
    OtherPlugin plugin = node.plugin("gpu.sock", GPU);
    start();
    node.api.refuseNext("PATCH /api/v1/nodes", 500, "");
    node.kubelet.cutStream(GPU);
    awaitNode(GPU, "0");
    plugin.register();
    awaitNode(GPU, "4");
    assertThat(node.api.allocatableWrites()).containsExactly(Map.of(GPU, "0"), Map.of(GPU, "4"));
  }

  @Test
  void aFrozenPluginIsHeldAtZeroAgainstTheKubeletsReports() throws IOException {
    node.variables.put("WATCHDOG_RECONNECT", GPU + "=gpu.sock");
    OtherPlugin plugin = node.plugin("gpu.sock", GPU);
    start();
    Runnable thaw = plugin.freeze();
    try {
      awaitNode(GPU, "0");
      node.api.setAllocatable(GPU, "4");
      awaitNode(GPU, "0");
    } finally {
      thaw.run();
    }
    awaitNode(GPU, "4");
  }

  @Test
  void aPluginInTheRegistryThatFrozeBeforeTheWatchdogStartedIsHeldAtZero() throws IOException {
    node.variables.put("WATCHDOG_RECONNECT", GPU + "=registry");
    node.plugin("gpu.sock", GPU);
    OtherPlugin plugin = node.own(new OtherPlugin(node.registry.resolve("b.sock"), GPU, List.of()));
    plugin.listen();
    start();
    Runnable thaw = plugin.freeze();
    try {
      start();
      node.skipTo("PluginDown");
      node.api.setAllocatable(GPU, "4");
      awaitNode(GPU, "0");
    } finally {
      thaw.run();
    }
    awaitNode(GPU, "4");
  }

  @Test
  void everyResourceOfAPodIsAtZeroBeforeThatPodIsDeleted() throws IOException {
    node.variables.put("WATCHDOG_DELETE_PODS", GPU + "=vendor/app=gpu;" + MIG + "=vendor/app=gpu");
    node.api.addPod("gpu-pod");
    node.plugin("gpu.sock", GPU);
    node.plugin("mig.sock", MIG);
    start();
    node.kubelet.cutStream(GPU);
    awaitNode(GPU, "0");
    node.skipTo("PluginRestarted");
    assertThat(node.api.requests().stream().takeWhile(request -> !request.startsWith("DELETE")))
        .filteredOn(request -> request.contains("/status"))
        .hasSize(2);
    assertThat(node.api.allocatableWrites().subList(0, 2))
        .isEqualTo(List.of(Map.of(GPU, "0"), Map.of(MIG, "0")));
    // The pod never goes, and the hold must not last for ever.
    node.skip(Duration.ofSeconds(31));
    awaitNode(MIG, "4");
  }

  @Test
  void aWatchdogThatOnlyObservesWritesNothing() throws IOException {
    node.variables.put("WATCHDOG_MODE", "observe");
    node.plugin("gpu.sock", GPU);
    node.start();
    node.kubelet.cutStream(GPU);
    node.skipTo("ResourceLost");
    assertThat(node.api.allocatableWrites()).isEmpty();
  }

  private void start() throws IOException {
    node.start();
    node.status();
  }

  private void awaitNode(String resource, String count) {
    Wait.until("the Node to show " + count, () -> node.api.allocatable(resource).equals(count));
  }
}
