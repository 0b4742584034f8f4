package dev.holdfast.watchdog.act;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.ManualClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PostStartHookTest {
  private final ManualClock clock = new ManualClock();

  @Test
  void itHoldsThePodBackOnlyUntilTheKubeletRestarts(@TempDir Path directory) throws IOException {
    Path socket = Files.createFile(directory.resolve("kubelet.sock"));
    PostStartHook hook = new PostStartHook(socket, clock);
    assertThat(hook.lastHeld()).isEmpty();
    hook.seen();
    Instant beforeRestart = clock.instant();

    clock.advance(Duration.ofSeconds(1));
    Files.move(
        Files.createFile(directory.resolve("next")), socket, StandardCopyOption.REPLACE_EXISTING);
    hook.seen();
    assertThat(hook.lastHeld()).contains(beforeRestart);
  }

  @Test
  void itCountsForNothingWhereARestartCannotBeSeen(@TempDir Path directory) {
    PostStartHook hook = new PostStartHook(directory.resolve("kubelet.sock"), clock);
    hook.seen();
    assertThat(hook.lastHeld()).isEmpty();
  }
}
