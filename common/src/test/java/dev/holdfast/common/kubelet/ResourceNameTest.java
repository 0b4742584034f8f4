package dev.holdfast.common.kubelet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResourceNameTest {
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
  void enforcesTheKubeletsLengthLimits() {
    String longest = "d".repeat(244) + "/" + "n".repeat(63);
    assertThat(ResourceName.parse(longest)).hasToString(longest);
    assertThatThrownBy(() -> ResourceName.parse(longest + "n")).hasMessageContaining("63");
    assertThatThrownBy(() -> ResourceName.parse("d" + longest)).hasMessageContaining("244");
  }
}
