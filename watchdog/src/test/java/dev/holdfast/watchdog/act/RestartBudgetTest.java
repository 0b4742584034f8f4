package dev.holdfast.watchdog.act;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.StateFile;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestartBudgetTest {
  @TempDir Path state;
  private final ManualClock clock = new ManualClock();

  @Test
  void itOutlivesTheProcessAndReturnsAfterAnHour() throws IOException {
    Files.copy(Samples.path("state-v1/budget.json"), state.resolve("budget.json"));
    RestartBudget other = new RestartBudget(3, new StateFile(state, "budget.json"), clock);
    assertThat(new RestartBudget(3, new StateFile(state, "budget.json"), clock).trySpend())
        .isTrue();
    assertThat(other.trySpend()).isFalse();
    clock.advance(Duration.ofMinutes(59));
    assertThat(other.left()).isEqualTo(1);
    clock.advance(Duration.ofMinutes(1));
    assertThat(other.left()).isEqualTo(3);
  }

  @Test
  void itHoldsInMemoryWhenTheDiskRefuses() throws IOException {
    RestartBudget budget =
        new RestartBudget(
            2, new StateFile(Files.createFile(state.resolve("file")), "budget.json"), clock);
    assertThat(List.of(budget.trySpend(), budget.trySpend(), budget.trySpend()))
        .containsExactly(true, true, false);
  }
}
