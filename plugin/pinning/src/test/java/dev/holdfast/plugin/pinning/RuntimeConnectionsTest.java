package dev.holdfast.plugin.pinning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.FakeRuntime;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class RuntimeConnectionsTest {
  @TempDir Path node;

  /** Older runtimes keep such a connection open, and never use it. */
  @Test
  void aConnectionThatAnsweredLateIsReplaced() throws Exception {
    ManualClock clock = new ManualClock();
    Queue<Duration> delays = new ConcurrentLinkedQueue<>(List.of(Duration.ofSeconds(2)));
    Supplier<Optional<CpuLayout>> slowOnce =
        () -> {
          Optional.ofNullable(delays.poll()).ifPresent(clock::advance);
          return Optional.empty();
        };
    PinRules.Listener nobody =
        new PinRules.Listener() {
          @Override
          public void requestSynchronize() {}

          @Override
          public void pinnedByAnother(String what) {}
        };
    Path socket = node.resolve("nri.sock");
    try (FakeRuntime runtime = new FakeRuntime(socket);
        RuntimeConnections connections =
            new RuntimeConnections(
                socket, new PinRules(node, slowOnce, () -> true, nobody), clock, () -> {})) {
      runtime.start();
      assertThat(connections.synchronize()).as("the late one").isFalse();
      assertThat(connections.synchronize()).as("beside only the late one").isFalse();
      assertThat(connections.synchronize()).as("beside one that was in time").isTrue();
      connections.closeChecker();
      Wait.until("one connection", () -> runtime.plugins() == 1);
    }
  }
}
