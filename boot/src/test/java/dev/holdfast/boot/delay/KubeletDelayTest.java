package dev.holdfast.boot.delay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class KubeletDelayTest {
  private record Timer(Duration delay, Runnable task) {}

  private final List<Timer> timers = new CopyOnWriteArrayList<>();
  private Path checkpoint;

  @BeforeEach
  void setUp(@TempDir Path directory) throws IOException {
    checkpoint = Files.writeString(directory.resolve("checkpoint"), "pods");
  }

  @Test
  void theFirstReadWaitsForTheTimerAndLaterOnesDoNot() throws Exception {
    arm();
    assertThat(timers).isEmpty();

    FutureTask<String> read = read();
    Wait.until("the timer", () -> !timers.isEmpty());
    assertThat(read).isNotDone();
    assertThat(timers.getFirst().delay()).isEqualTo(Duration.ofSeconds(4));

    timers.getFirst().task().run();
    assertReads(read);
    assertReads(read());
    assertThat(timers).hasSize(1);
  }

  @Test
  void aCheckpointThatCannotBeLeasedDelaysNobody() throws Exception {
    try (InputStream _ = Files.newInputStream(checkpoint)) {
      arm();
    }
    assertReads(read());
    assertThat(timers).isEmpty();
  }

  private void arm() {
    KubeletDelay.arm(checkpoint, (delay, task) -> timers.add(new Timer(delay, task)));
  }

  private FutureTask<String> read() {
    FutureTask<String> read = new FutureTask<>(() -> Files.readString(checkpoint));
    Thread.ofPlatform().daemon().start(read);
    return read;
  }

  /** The kernel itself would end the lease after 45 s. */
  private static void assertReads(FutureTask<String> read) throws Exception {
    assertThat(read.get(30, TimeUnit.SECONDS)).isEqualTo("pods");
  }
}
