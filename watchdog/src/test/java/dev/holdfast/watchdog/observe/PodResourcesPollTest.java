package dev.holdfast.watchdog.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class PodResourcesPollTest {
  @Test
  void theSizeOfTheReplyShowsTheLossOfOneDeviceAndOfTheKubelet(@TempDir Path node) {
    try (FakeKubelet kubelet = new FakeKubelet(node);
        UnixRpc rpc = new UnixRpc();
        PodResourcesPoll poll = new PodResourcesPoll(rpc, kubelet.podResourcesSocket())) {
      kubelet.start();
      assertThat(poll.hasSameSize()).as("before the first poll").isFalse();
      try (OtherPlugin plugin =
          OtherPlugin.serving(kubelet.pluginDir().resolve("a.sock"), "rdma/a", 1000)) {
        Wait.until(
            "the list", () -> poll.healthyCounts().equals(Optional.of(Map.of("rdma/a", 1000))));
        Wait.until("the same size", poll::hasSameSize);

        plugin.setHealthy(999);
        Wait.until("the loss", () -> kubelet.healthy("rdma/a") == 999);
        assertThat(poll.hasSameSize()).isFalse();

        assertThat(poll.healthyCounts()).contains(Map.of("rdma/a", 999));
        kubelet.stop();
        assertThat(poll.hasSameSize()).isFalse();
      }
    }
  }
}
