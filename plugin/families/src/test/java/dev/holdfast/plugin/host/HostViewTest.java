package dev.holdfast.plugin.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.testkit.ManualClock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostViewTest {
  private Host host;
  private int computations;

  @BeforeEach
  void emptyHost(@TempDir Path root) {
    host = new Host(root, new ManualClock(), Duration.ofSeconds(5));
  }

  @AfterEach
  void close() {
    host.close();
  }

  @Test
  void anEqualInputReusesTheLastScansResult() {
    assertThat(scanWith("a")).isEqualTo(1);
    assertThat(scanWith("a")).isEqualTo(1);
  }

  @Test
  void aChangedInputIsComputedAgain() {
    assertThat(scanWith("a")).isEqualTo(1);
    assertThat(scanWith("b")).isEqualTo(2);
  }

  @Test
  void aResultThatAScanDoesNotUseIsDropped() {
    assertThat(scanWith("a")).isEqualTo(1);
    var _ = host.startScan();
    assertThat(scanWith("a")).isEqualTo(2);
  }

  @Test
  void anotherThreadMayNotRead() {
    HostView view = host.startScan();
    assertThatThrownBy(CompletableFuture.runAsync(() -> CpuTopology.of(view))::join)
        .hasCauseInstanceOf(IllegalStateException.class);
  }

  private int scanWith(String input) {
    return host.startScan().cached("key", input, _ -> ++computations);
  }
}
