package dev.holdfast.watchdog.allocatable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SyncRuleTest {
  private static final String GPU = "a.io/gpu";

  private final SyncRule rule = new SyncRule();
  private Instant now = Instant.EPOCH;

  @Test
  void aNodeThatKeepsAnotherCountIsCorrectedOnlyAFewTimes() {
    assertThat(writes(8, false, 8, 10)).isEmpty();
    assertThat(writes(0, false, 8, 60)).containsExactly(0, 0, 0);
  }

  @Test
  void aHoldIsWrittenAgainAfterEachReportAndEndsWithTheKubeletsCount() {
    assertThat(writes(8, true, 8, 5)).containsExactly(0, 0, 0, 0, 0);
    assertThat(writes(8, true, 0, 60)).isEmpty();
    assertThat(writes(6, false, 0, 1)).containsExactly(6);
  }

  @Test
  void aZeroThatAnEarlierWatchdogHasLeftIsCorrected() {
    assertThat(writes(6, false, 0, 1)).containsExactly(6);
  }

  @Test
  void aResourceThatTheKubeletHasNeverListedIsLeftAlone() {
    assertThat(writes(0, false, 8, 30)).isEmpty();
  }

  @Test
  void anUnknownCountIsNotZero() {
    assertThat(writes(8, false, 8, 1)).isEmpty();
    assertThat(rule.next(Set.of(GPU), Optional.empty(), Set.of(), Map.of(GPU, 8), now)).isEmpty();
  }

  @Test
  void aReturnIsWrittenBeforeTheWatchHasShownTheLoss() {
    assertThat(writes(8, false, 8, 1)).isEmpty();
    assertThat(writes(0, false, 8, 1)).containsExactly(0);
    now = now.minusMillis(900);
    assertThat(writes(8, false, 8, 1)).containsExactly(8);
  }

  /** One pass each second, with a Node that shows the same count whatever is written. */
  private List<Integer> writes(int kubelet, boolean held, int node, int seconds) {
    List<Integer> all = new ArrayList<>();
    for (int second = 0; second < seconds; second++) {
      Map<String, Integer> writes =
          rule.next(
              Set.of(GPU),
              Optional.of(Map.of(GPU, kubelet)),
              held ? Set.of(GPU) : Set.of(),
              Map.of(GPU, node),
              now);
      rule.wrote(writes, now);
      all.addAll(writes.values());
      now = now.plusSeconds(1);
    }
    return all;
  }
}
