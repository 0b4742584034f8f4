package dev.holdfast.watchdog.act;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.Observations;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RolloutTimerTest {
  private final Set<RolloutTimer.Signal> raised = new HashSet<>();
  private final RolloutTimer newPod = timer();
  private RolloutTimer oldPod = timer();
  private Instant now = Instant.EPOCH;

  @Test
  void theOldWatchdogExitsOnceWhenTheNewPodHasServedForLongerThanMinReadySeconds() {
    assertThat(exitsWithin(17, "a", true)).isFalse();
    assertThat(exitsWithin(2, "a", true)).isTrue();
    oldPod = timer();
    assertThat(exitsWithin(60, "a", true)).isFalse();
  }

  @Test
  void aNewPodThatHasNotPassedTheGateEndsNothing() {
    assertThat(exitsWithin(60, "a", false)).isFalse();
  }

  @Test
  void aNewPodWhosePluginKeepsRestartingEndsNothing() {
    for (String plugin : List.of("a", "b", "c")) {
      assertThat(exitsWithin(15, plugin, true)).isFalse();
    }
  }

  private boolean exitsWithin(int seconds, String plugin, boolean passedGate) {
    for (int second = 0; second < seconds; second++, now = now.plusSeconds(1)) {
      assertThat(newPod.update(observe(Role.ROLE_SUCCESSOR, plugin), passedGate)).isFalse();
      if (oldPod.update(observe(Role.ROLE_YIELDING, "old"), true)) {
        return true;
      }
    }
    return false;
  }

  private Observation observe(Role role, String plugin) {
    PluginStatus status =
        PluginStatus.newBuilder().setRole(role).setInstance(plugin).setReady(true).build();
    return Observations.of(now, new PluginView.Answering(status), Optional.empty());
  }

  private RolloutTimer timer() {
    return new RolloutTimer(
        Duration.ofSeconds(15),
        new RolloutTimer.Signal() {
          @Override
          public void set(boolean up) {
            var _ = up ? raised.add(this) : raised.remove(this);
          }

          @Override
          public boolean isRaisedByAnother() {
            return raised.stream().anyMatch(each -> !each.equals(this));
          }
        });
  }
}
