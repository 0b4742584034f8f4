package dev.holdfast.watchdog.observe;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private final Queue<Runnable> timers = new ArrayDeque<>();
  private int runs;
  private final Throttle throttle =
      new Throttle((_, task) -> timers.add(task), () -> Duration.ofSeconds(1), () -> runs++);

  @Test
  void aBurstRunsTheTaskAtOnceAndOnceMoreAfterTheInterval() {
    throttle.run();
    throttle.run();
    throttle.run();
    assertThat(runs).isOne();

    timers.remove().run();
    assertThat(runs).isEqualTo(2);

    timers.remove().run();
    assertThat(runs).isEqualTo(2);
    assertThat(timers).isEmpty();

    throttle.run();
    assertThat(runs).isEqualTo(3);
  }
}
