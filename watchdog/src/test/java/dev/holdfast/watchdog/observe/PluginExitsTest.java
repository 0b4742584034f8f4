package dev.holdfast.watchdog.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class PluginExitsTest {
  private static final List<KubeletView.OtherSocket> OTHER =
      List.of(new KubeletView.OtherSocket("other.sock", "1", Instant.EPOCH));

  @TempDir Path directory;

  @Test
  void anotherPluginsExitIsReportedWithoutAnotherLookAtTheDirectory() throws Exception {
    AtomicInteger reported = new AtomicInteger();
    try (UnixRpc rpc = new UnixRpc();
        PluginExits exits = new PluginExits(rpc, directory, reported::incrementAndGet)) {
      try (OtherPlugin other =
          new OtherPlugin(directory.resolve("other.sock"), "rdma/a", OtherPlugin.numbered(3))) {
        other.listen();
        assertThat(exits.watch(OTHER)).isFalse();
        Wait.holds("no report while it runs", Duration.ofMillis(500), () -> reported.get() == 0);
      }
      Wait.until("the report", () -> reported.get() == 1);
      assertThat(exits.watch(OTHER)).isTrue();
      assertThat(exits.watch(OTHER)).isFalse();
      assertThat(exits.watch(List.of())).isFalse();
    }
  }

  @Test
  void aPluginThatEndedBeforeTheFirstLookCountsOnce() {
    try (UnixRpc rpc = new UnixRpc();
        PluginExits exits = new PluginExits(rpc, directory, () -> {})) {
      assertThat(exits.watch(OTHER)).isTrue();
      assertThat(exits.watch(OTHER)).isFalse();
    }
  }
}
