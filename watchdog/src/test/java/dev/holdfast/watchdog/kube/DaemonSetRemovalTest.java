package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class DaemonSetRemovalTest extends ApiServerFixture {
  @Test
  void removalOutlastsAnOverloadedServer() throws Exception {
    server.refuseNext("DELETE", 503, "");
    server.refuseNext("GET /apis/apps", 429, "32");
    server.refuseNext("GET /apis/apps", 500, "");
    List<Duration> waits = new ArrayList<>();
    assertThat(
            DaemonSetRemoval.run(
                api,
                "ns",
                "hf",
                clock,
                wait -> {
                  clock.advance(wait);
                  waits.add(wait);
                  if (waits.size() == 5) {
                    server.finishDaemonSetDeletion();
                  }
                }))
        .isTrue();
    assertThat(waits).hasSize(5);
    assertThat(waits.get(2)).isGreaterThan(Duration.ofSeconds(32));
    assertThat(server.requests()).filteredOn(request -> request.startsWith("DELETE")).hasSize(2);
  }

  @Test
  void removalFailsWhenItIsForbidden() {
    server.refuseNext("DELETE", 403, "");
    assertThatThrownBy(() -> DaemonSetRemoval.run(api, "ns", "hf", clock, clock::advance))
        .hasMessageContaining("403");
  }

  @Test
  void removalStopsWaitingForThePodsWhenTimeIsUp() throws Exception {
    assertThat(
            DaemonSetRemoval.run(
                api, "ns", "hf", clock, _ -> clock.advance(DaemonSetRemoval.TIMEOUT)))
        .isFalse();
  }

  @Test
  void removalFailsWhenTheServerStaysDown() {
    server.setDown(true);
    assertThatThrownBy(() -> DaemonSetRemoval.run(api, "ns", "hf", clock, clock::advance))
        .hasMessageContaining("503");
  }
}
