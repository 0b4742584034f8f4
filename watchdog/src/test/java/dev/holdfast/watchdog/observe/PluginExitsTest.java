package dev.holdfast.watchdog.observe;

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
  @TempDir Path directory;

  @Test
  void anotherPluginsExitIsReportedWithoutAnotherLookAtTheDirectory() throws Exception {
    AtomicInteger reported = new AtomicInteger();
    try (UnixRpc rpc = new UnixRpc();
        PluginExits exits = new PluginExits(rpc, directory, reported::incrementAndGet)) {
      try (OtherPlugin other =
          new OtherPlugin(directory.resolve("other.sock"), "rdma/a", OtherPlugin.numbered(3))) {
        other.listen();
        exits.watch(List.of(new KubeletView.OtherSocket("other.sock", "1", Instant.EPOCH)));
        Wait.holds("no report while it runs", Duration.ofMillis(500), () -> reported.get() == 0);
      }
      Wait.until("the report", () -> reported.get() == 1);
    }
  }
}
