package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class RestTest {
  private static final Duration POLL = Duration.ofSeconds(5);

  private final Rest rest = new Rest(POLL);
  private Instant now = Instant.EPOCH;

  @Test
  void afterSixQuietPollsOnlyEverySixthNeedsAPass() {
    rest.afterPass(true, now);
    assertThat(polls(18)).isEqualTo("PPPPPP.....P.....P");
  }

  @Test
  void aPassThatIsNotQuietEndsTheRest() {
    rest.afterPass(true, now);
    assertThat(polls(8)).endsWith("..");
    rest.afterPass(false, now);
    assertThat(polls(9)).isEqualTo("PPPPPPP..");
  }

  /** A P for each poll that makes a pass, and a dot for each that only asks the kubelet. */
  private String polls(int count) {
    StringBuilder polls = new StringBuilder();
    for (int i = 0; i < count; i++) {
      now = now.plus(POLL);
      boolean skips = rest.allowsSkipping(now);
      if (!skips) {
        rest.afterPass(true, now);
      }
      polls.append(skips ? '.' : 'P');
    }
    return polls.toString();
  }
}
