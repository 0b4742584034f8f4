package dev.holdfast.common.control;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class IdDigestTest {
  @Test
  void tellsApartSetsThatASumOfNumbersWouldNot() {
    assertThat(IdDigest.of("1") + IdDigest.of("4"))
        .isNotEqualTo(IdDigest.of("2") + IdDigest.of("3"));
  }
}
