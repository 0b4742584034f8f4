package dev.holdfast.watchdog.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LivenessProbesTest {
  private final ManualClock clock = new ManualClock();
  private final LivenessProbes probes = new LivenessProbes(clock);

  @Test
  void theFirstProbeMayComeAtAnyTimeInTheSecondPeriod() {
    assertThat(secondsInWhichOneIsNear()).startsWith(15).endsWith(41).hasSize(27);
  }

  @Test
  void aLaterProbeIsNearFromAFewSecondsBeforeItIsDueUntilItIsOverdue() {
    clock.advance(Duration.ofSeconds(27));
    probes.arrived();
    assertThat(secondsInWhichOneIsNear()).containsExactly(15, 16, 17, 18, 19, 20, 21);
  }

  private List<Integer> secondsInWhichOneIsNear() {
    List<Integer> near = new ArrayList<>();
    for (int second = 0; second < 100; second++, clock.advance(Duration.ofSeconds(1))) {
      if (probes.isNear()) {
        near.add(second);
      }
    }
    return near;
  }
}
