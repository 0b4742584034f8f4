package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Events;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One release serves its own pools, and has remedies for other vendors' plugins. */
class GuardRemediesTest extends GuardTestBase {
  private static final String GPU = "vendor.example/gpu";

  @BeforeAll
  void deploy() {
    vendor.deploy("gpu", "once", GPU + "=8");
    install(
        Map.of("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 4, "ens24np0"))),
        "--set watchdog.nodeGrace=15s,watchdog.pollInterval=1s"
            + " --set watchdog.reconnect={"
            + GPU
            + "=plain-gpu*}"
            + deletePod(0, GPU, "gpu")
            + " --set watchdog.restartBudget=20");
  }

  @BeforeEach
  void awaitTheVendorsPlugin() {
    kubelet.awaitCounts(Map.of(GPU, 8));
    Wait.until("the Node to show it", () -> kubelet.allocatable(GPU) == 8);
  }

  @Test
  void oneOfTwoMatchesIsNotReconnectedAndThePodIsDeleted() {
    String pod = vendor.podUid("gpu");
    try (OtherPlugin second =
        new OtherPlugin(lab.pluginDir().resolve("plain-gpu2"), GPU, List.of())) {
      second.listen();
      faults.cutStreams(vendor.process(GPU));
      events.awaitWith("ResourceLost", GPU, "no reconnect is possible", "2 live sockets match");
      assertReplaced(pod);
    }
  }

  @Test
  void aSocketThatIsGoneIsNotReconnectedAndThePodIsDeleted() {
    String pod = vendor.podUid("gpu");
    Trees.delete(lab.pluginDir().resolve("plain-gpu.sock"));
    faults.cutStreams(vendor.process(GPU));
    events.awaitWith("ResourceLost", GPU, "no reconnect is possible", "no socket matches");
    assertReplaced(pod);
  }

  @Test
  void aDeadSocketIsNotReconnectedAndThePodIsDeleted() throws IOException {
    String pod = vendor.podUid("gpu");
    Path socket = lab.pluginDir().resolve("plain-gpu.sock");
    Files.delete(socket);
    ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(socket))
        .close();
    Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
    faults.cutStreams(vendor.process(GPU));
    events.awaitWith("ResourceLost", GPU, "no reconnect is possible", "is dead");
    assertReplaced(pod);
  }

  @Test
  void aFrozenPluginsPodIsDeleted() {
    String pod = vendor.podUid("gpu");
    faults.freeze(vendor.process(GPU));
    events.awaitWith("PluginDown", GPU, "frozen", "stop every pod from starting");
    assertReplaced(pod);
  }

  @Test
  void aPluginThatCallsEveryDeviceUnhealthyIsLeftAlone() {
    vendor.setHealthy(0);
    events.awaitWith("DevicesMissing", GPU);
    vendor.setHealthy(8);
    assertServed(GPU, 8);
    events.awaitWith("ResourceRestored", GPU);
    assertThat(events.warnings()).extracting(Events.Event::reason).containsOnly("DevicesMissing");
  }

  private void assertReplaced(String pod) {
    events.awaitWith("PluginRestarted", GPU, "was deleted");
    events.awaitWith("ResourceRestored", GPU);
    assertServed(GPU, 8);
    assertThat(vendor.podUid("gpu")).isNotEqualTo(pod);
    assertThat(events.reasons()).doesNotContain("PluginReconnected");
    assertBack(Map.of("rdma/a", 4));
    assertNoRestarts();
  }
}
