package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.watchdog.expect.Expected;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Beside another vendor's plugin. */
class ThirdPartyRuleTest {
  private final Scenario scenario = new Scenario();

  @BeforeEach
  void watchAThirdPartyPlugin() {
    scenario.guardThirdParty();
  }

  @Test
  void aLostPluginHasItsPodDeletedWithinTheBudgetThoughTheCheckpointIsRewritten() {
    scenario.pass(10);
    scenario.kubelet = 0;
    scenario.checkpointed = Optional.of(Map.of(Scenario.A, 8));
    scenario.pass(3);
    scenario.checkpointed = Optional.of(Map.of());
    scenario.pass(31);
    assertThat(scenario.events).isEmpty();
    scenario.pass(3000);
    assertThat(scenario.actionNames()).containsExactly("DeletePod", "DeletePod", "DeletePod");
    assertThat(scenario.reasons()).containsExactly("ResourceLost", "RepairBudgetSpent");
  }

  @Test
  void aPluginThatCallsEveryDeviceUnhealthyIsNotLost() {
    scenario.pass(10);
    scenario.kubelet = 0;
    scenario.checkpointed = Optional.of(Map.of());
    scenario.pass(3000);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.reasons()).containsExactly("DevicesMissing");
  }

  @Test
  void startUpIsQuietUntilItsGraceEnds() {
    scenario.kubelet = 0;
    scenario.capacity = 0;
    scenario.pass(299);
    assertThat(scenario.events).isEmpty();
    scenario.pass(40);
    assertThat(scenario.reasons()).containsExactly("ResourceLost");
  }

  @Test
  void aKubeletThatStaysDownOnlyAlerts() {
    scenario.pass(10);
    scenario.kubelet = null;
    scenario.kubeletState = SocketState.DEAD;
    scenario.pass(34);
    assertThat(scenario.events).isEmpty();
    scenario.pass(3000);
    assertThat(scenario.alerts()).containsExactly("kubelet_down");
    assertThat(scenario.actions).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"paused", "no such hardware"})
  void zeroDoesNotAlertWhen(String situation) {
    scenario.kubelet = 0;
    scenario.capacity = 0;
    switch (situation) {
      case "paused" -> scenario.paused = true;

      default -> scenario.expected = new Expected(0, "PCI", 0, true);
    }
    scenario.pass(3000);
    assertThat(scenario.events).isEmpty();
    assertThat(scenario.actions).isEmpty();
  }
}
