package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

class KubeApiTest extends ApiServerFixture {
  @Test
  void anOddRetryAfterIsIgnoredOrCapped() {
    Map.of("7", 7, "soon", 0, "-1", 0, "86400", 300)
        .forEach((header, seconds) -> {
          server.refuseNext("/pods", 429, header);
          assertThatThrownBy(() -> api.get("/pods", Map.of()))
              .isInstanceOfSatisfying(
                  ApiFailure.class, e -> assertThat(e.retryAfter()).hasSeconds(seconds));
        });
  }
}
