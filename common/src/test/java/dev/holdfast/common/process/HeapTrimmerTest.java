package dev.holdfast.common.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeapTrimmerTest {
  private long heap = 2000;
  private int collections;
  private Instant now = Instant.EPOCH;
  private Duration pause = Duration.ofMillis(10);
  private final HeapTrimmer trimmer =
      new HeapTrimmer(
          () -> heap,
          () -> {
            collections++;
            heap = 1000;
            now = now.plus(pause);
          },
          () -> now);

  @Test
  void collectsOnlyOnceTheHeapHasGrownByATenth() {
    trimmer.trim();
    heap = 1100;
    trimmer.trim();
    assertThat(collections).isOne();

    heap = 1101;
    trimmer.trim();
    assertThat(collections).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"1, 5", "100, 30", "600000, 300"})
  void aLongCollectionIsFollowedByALongWait(int millis, int seconds) {
    pause = Duration.ofMillis(millis);
    assertThat(trimmer.trim()).isEqualTo(Duration.ofSeconds(seconds));
  }
}
