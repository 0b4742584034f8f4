package dev.holdfast.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.control.IdDigest;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.settings.Environment;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Names, durations, variables and text. */
class CommonTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "a",
        "/a",
        "rdma/",
        "rdma/a/b",
        "RDMA/a",
        "example_prefix/a",
        "kubernetes.io/a",
        "x.kubernetes.io/a",
        "requests.x/a",
        "rdma/_a",
        "rdma/a b"
      })
  void refusesNamesThatTheKubeletWould(String name) {
    assertThatThrownBy(() -> ResourceName.parse(name)).isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void theLongestLegalNameIsAcceptedAndOneMoreIsNot() {
    String longest = "d".repeat(244) + "/" + "n".repeat(63);
    assertThat(ResourceName.parse(longest)).hasToString(longest);
    assertThatThrownBy(() -> ResourceName.parse(longest + "n")).hasMessageContaining("63");
    assertThatThrownBy(() -> ResourceName.parse("d" + longest)).hasMessageContaining("244");
  }

  @Test
  void theDigestTellsApartSetsThatASumOfNumbersWouldNot() {
    assertThat(IdDigest.of("1") + IdDigest.of("4"))
        .isNotEqualTo(IdDigest.of("2") + IdDigest.of("3"));
  }

  @ParameterizedTest
  @CsvSource({"500ms,500", "1.5s,1500", "1m30s,90000", "2h,7200000"})
  void readsDurations(String text, long millis) {
    assertThat(Durations.parse(text)).contains(Duration.ofMillis(millis));
    assertThat(Durations.parse(Durations.format(Duration.ofMillis(millis))))
        .contains(Duration.ofMillis(millis));
  }

  @Test
  void reportsEveryBadVariableWithItsValueAndTheFix() {
    Environment environment =
        new Environment(Map.of("A", "35", "B", "-1", "C", "maybe", "D", "", "X_TYPO", "1"));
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
    assertThat(environment.unread("X_")).containsExactly("X_TYPO");
  }

  @Test
  void usersTextCannotStartALineOrSteerATerminal() {
    assertThat(Text.oneLine("a\nERROR b" + (char) 27 + "[2J" + (char) 0x202e))
        .isEqualTo("a\\nERROR b\\u001b[2J\\u202e");
    assertThat(Text.quote("a\"b")).isEqualTo("\"a\\\"b\"");
    assertThat(Text.quote("x".repeat(5000))).hasSize(102);
  }
}
