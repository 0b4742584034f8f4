package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.expect.Expected;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A list that is still on its way to a busy kubelet is no displacement. */
class SlowKubeletTest {
  private final Scenario scenario = new Scenario();

  @BeforeEach
  void startHealthy() {
    scenario.pass(60);
  }

  @Test
  void noListThatArrivesWithinTheGraceRaisesAnAlarmOrARepair() {
    Random random = new Random(1);
    for (int round = 0; round < 500; round++) {
      int count = scenario.resource.getHealthy();
      if (random.nextBoolean()) {
        restartKubelet();
      } else {
        count = count % 20 + 1;
        scenario.send(count);
        scenario.expected = new Expected(count, "the config", 0);
      }
      // Other plugins make new sockets after a kubelet restart.
      scenario.otherSockets =
          random.nextBoolean() ? List.of(scenario.socket("vendor.sock")) : List.of();
      scenario.pass(random.nextDouble(9.9));
      assertThat(scenario.diagnosis.resources())
          .allMatch(
              each -> each.symptom() == Symptom.CATCHING_UP && each.detail().equals(Detail.NONE));
      scenario.kubelet = count;
      scenario.node = count;
      scenario.pass(random.nextDouble(10, 60));
    }
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.reasons()).containsOnly("Reregistered");
  }

  @Test
  void aSecondListBehindASlowOneIsNoDisplacement() {
    restartKubelet();
    scenario.pass(2);
    scenario.send(9);
    scenario.expected = new Expected(9, "the config", 0);
    scenario.kubelet = 9;
    scenario.node = 9;
    scenario.pass(60);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.reasons()).containsExactly("Reregistered");
  }

  @Test
  void aSlowRepairIsNotRepeated() {
    scenario.kubelet = 0;
    scenario.effect = _ -> register(Cause.CAUSE_REQUESTED);
    scenario.pass(9);
    scenario.kubelet = 8;
    scenario.pass(60);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
    assertThat(scenario.reasons())
        .containsExactly("ResourceLost", "Reregistered", "ResourceRestored");
  }

  @Test
  void aListThatNeverArrivesIsALossAndInTheEndRestartsThePlugin() {
    restartKubelet();
    scenario.effect = _ -> register(Cause.CAUSE_REQUESTED);
    scenario.pass(10.1);
    assertThat(scenario.alerts()).containsExactly("displaced");
    assertThat(scenario.actionNames()).containsExactly("Reregister");
    scenario.pass(35);
    assertThat(scenario.actionNames())
        .containsExactly("Reregister", "Reregister", "Reregister", "Exit");
  }

  @Test
  void aListThatHasArrivedAndGoesIsRepairedAtOnce() {
    restartKubelet();
    scenario.pass(3);
    scenario.kubelet = 8;
    scenario.pass(0.1);
    scenario.kubelet = 0;
    scenario.pass(0.5);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
  }

  @Test
  void streamsThatCameAndWentBetweenTwoLooksAreNoLastingLoss() {
    scenario.resource.setStreaming(false);
    for (int restarts = 0; restarts < 5; restarts++) {
      register(Cause.CAUSE_KUBELET_RESTARTED);
      scenario.pass(4);
    }
    assertThat(scenario.alerts()).isEmpty();
  }

  private void restartKubelet() {
    register(Cause.CAUSE_KUBELET_RESTARTED);
    scenario.kubelet = 0;
  }

  private void register(Cause cause) {
    scenario.resource.setRegistration(scenario.resource.getRegistration() + 1).setCause(cause);
  }

  @Test
  void aListThatGoesOutInStepsIsNoLossUntilTheStepsHaveEnded() {
    scenario.resource.setListing(true);
    scenario.kubelet = 3;
    scenario.node = 3;
    scenario.pass(600);
    assertThat(scenario.diagnosis.resources()).allMatch(each -> each.symptom() == Symptom.LISTING);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.reasons()).isEmpty();
    scenario.resource.setListing(false);
    scenario.pass(15);
    assertThat(scenario.reasons()).contains("ResourceLost");
  }

  @Test
  void aKubeletThatWouldNeedMinutesAfterARestartRaisesAnAlarm() {
    scenario.plugin.addFaults(
        NodeFault.newBuilder().setKind(NodeFault.Kind.SLOW_KUBELET).setDetail("about 8 minutes"));
    scenario.pass(40);
    assertThat(scenario.reasons()).containsExactly("PluginDegraded");
    assertThat(scenario.events.getFirst().message())
        .contains("a restarted kubelet", "about 8 minutes");
  }
}
