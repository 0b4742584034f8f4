package dev.holdfast.common.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EnvironmentTest {
  @Test
  void reportsEveryBadVariable() {
    Environment environment = new Environment(Map.of("A", "35", "B", "-1", "C", "maybe", "D", ""));
    assertThat(environment.duration("A", Duration.ofSeconds(5), Duration.ofSeconds(1)))
        .isEqualTo(Duration.ofSeconds(5));
    assertThat(environment.number("B", 3, 0, 9)).isEqualTo(3);
    assertThat(environment.flag("C", true)).isTrue();
    assertThat(environment.number("D", 7, 0, 9)).isEqualTo(7);
    assertThat(environment.faults())
        .containsExactly(
            "A is \"35\": use a duration with its unit, from 1s to 24h, such as 5s",
            "B is \"-1\": use a whole number from 0 to 9",
            "C is \"maybe\": use true or false");
  }

  @Test
  void listsTheVariablesThatNothingHasRead() {
    Environment environment = new Environment(Map.of("A", "35", "X_TYPO", "1"));
    assertThat(environment.unread("X_")).containsExactly("X_TYPO");
  }
}
