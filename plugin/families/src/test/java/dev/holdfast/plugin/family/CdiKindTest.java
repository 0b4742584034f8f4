package dev.holdfast.plugin.family;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CdiKindTest {
  @ParameterizedTest
  @CsvSource({"intel.com,intel.com", "xy,xy", "x,holdfast.x", "3com.com,holdfast.3com.com"})
  void aPrefixThatRuntimesCannotTakeGetsAVendorOfOurs(String prefix, String vendor) {
    assertThat(CdiKind.of(prefix, "net-pci")).hasToString(vendor + "/net-pci");
  }
}
