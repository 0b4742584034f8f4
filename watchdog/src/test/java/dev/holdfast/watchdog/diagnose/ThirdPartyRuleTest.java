package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Beside another vendor's plugin. */
class ThirdPartyRuleTest {
  private final Scenario scene = new Scenario();

  @BeforeEach
  void guard() {
    scene.pluginView = PluginView.Foreign::new;
    scene.policy =
        new Policy(
            true, true, Duration.ofSeconds(35), Duration.ofMinutes(5), Duration.ofSeconds(10), 3);
  }

  @Test
  void aLostPluginHasItsPodDeletedWithinTheBudgetThoughTheCheckpointIsRewritten() {
    scene.pass(10);
    scene.kubelet = 0;
    scene.checkpointed = Optional.of(Set.of(Scenario.A));
    scene.pass(3);
    scene.checkpointed = Optional.of(Set.of());
    scene.pass(31);
    assertThat(scene.notices).isEmpty();
    scene.pass(3000);
    assertThat(scene.actionNames()).containsExactly("DeletePod", "DeletePod", "DeletePod");
    assertThat(scene.reasons()).containsExactly("ResourceLost", "RepairBudgetSpent");
  }

  @Test
  void aPluginThatCallsEveryDeviceUnhealthyIsNotLost() {
    scene.pass(10);
    scene.kubelet = 0;
    scene.checkpointed = Optional.of(Set.of());
    scene.pass(3000);
    assertThat(scene.actions).isEmpty();
    assertThat(scene.reasons()).containsExactly("DevicesMissing");
  }

  @Test
  void startUpIsQuietUntilItsGraceEnds() {
    scene.kubelet = 0;
    scene.capacity = 0;
    scene.pass(299);
    assertThat(scene.notices).isEmpty();
    scene.pass(40);
    assertThat(scene.reasons()).containsExactly("ResourceLost");
  }

  @Test
  void aKubeletThatStaysDownIsAnAlarmAndNoPodIsDeleted() {
    scene.pass(10);
    scene.kubelet = null;
    scene.kubeletState = SocketState.DEAD;
    scene.pass(34);
    assertThat(scene.notices).isEmpty();
    scene.pass(3000);
    assertThat(scene.alerts()).containsExactly("kubelet_down");
    assertThat(scene.actions).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"paused", "no such hardware"})
  void zeroIsNoAlarmWhen(String situation) {
    scene.kubelet = 0;
    scene.capacity = 0;
    switch (situation) {
      case "paused" -> scene.paused = true;

      default -> scene.expected = new Expected(0, "PCI", 0);
    }
    scene.pass(3000);
    assertThat(scene.notices).isEmpty();
    assertThat(scene.actions).isEmpty();
  }
}
