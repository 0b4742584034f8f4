package dev.holdfast.common.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TextTest {
  @Test
  void usersTextCannotStartALineOrControlATerminal() {
    assertThat(Text.oneLine("a\nERROR b" + (char) 27 + "[2J" + (char) 0x202e))
        .isEqualTo("a\\nERROR b\\u001b[2J\\u202e");
  }

  @Test
  void quotingEscapesQuotes() {
    assertThat(Text.quote("a\"b")).isEqualTo("\"a\\\"b\"");
  }

  @Test
  void quotingShortensLongText() {
    assertThat(Text.quote("x".repeat(5000))).hasSize(102);
  }
}
