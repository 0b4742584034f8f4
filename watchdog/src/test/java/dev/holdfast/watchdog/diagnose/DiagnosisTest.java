package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.PodDevices;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PluginView;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each row of the table in docs/how-it-works.md. */
class DiagnosisTest {
  private final Scenario scene = new Scenario();

  @BeforeEach
  void startHealthy() {
    scene.pass(600);
    assertQuiet();
  }

  @Test
  void aKubeletRestartIsWaitedOutWokenAndReportedAsRoutine() {
    scene.resource.setStreaming(false).setObstacle(Obstacle.OBSTACLE_NO_KUBELET);
    scene.kubeletState = SocketState.DEAD;
    scene.kubelet = null;
    scene.pass(30);
    assertQuiet();
    scene.kubeletState = SocketState.LISTENING;
    scene.kubelet = 0;
    scene.node = 0;
    scene.pass(0.1);
    scene.resource.setStreaming(true).setRegistration(2).setCause(Cause.CAUSE_KUBELET_RESTARTED);
    scene.kubelet = 8;
    scene.pass(11);
    scene.node = 8;
    scene.pass(60);
    assertThat(scene.actionNames()).containsExactly("Wake");
    assertThat(scene.reasons()).containsExactly("Reregistered");
  }

  @Test
  void aDifferenceThatIsGoneOnTheSecondLookIsNothing() {
    scene.kubelet = 0;
    scene.pass(0.3);
    scene.kubelet = 8;
    scene.pass(60);
    assertQuiet();
  }

  @Test
  void aDisplacedResourceIsRegisteredAgainAndReportedBackOnlyAfterMoreThanOneGoodReading() {
    scene.kubelet = 0;
    scene.effect =
        _ -> {
          scene.kubelet = 8;
          scene.resource.setRegistration(2).setCause(Cause.CAUSE_REQUESTED);
        };
    scene.pass(1);
    assertThat(scene.actions).containsExactly(new Action.Reregister(Scenario.A, "one", 1));
    assertThat(scene.reasons()).containsExactly("ResourceLost", "Reregistered");
    scene.pass(2);
    assertThat(scene.reasons()).endsWith("ResourceRestored");
    assertThat(scene.repairs)
        .singleElement()
        .matches(
            repair -> repair.cause().equals("displaced") && repair.outcome().equals("restored"));
  }

  @Test
  void theSameCountOfOtherIdsIsADifference() {
    scene.resource.setHealthyDigest(99);
    scene.pass(1);
    assertThat(scene.actionNames()).containsExactly("Reregister");
  }

  @Test
  void aListThatRestoresTheCountOfADisplacedResourceIsNoRecovery() {
    scene.kubelet = 0;
    scene.pass(0.1);
    scene.send(9);
    scene.kubelet = 9;
    scene.pass(0.5);
    assertThat(scene.actionNames()).containsExactly("Reregister");
  }

  @Test
  void aFullCountWithoutAStreamIsALoss() {
    scene
        .resource
        .setStreaming(false)
        .setObstacle(Obstacle.OBSTACLE_REFUSED)
        .setObstacleDetail("refused");
    scene.pass(11);
    assertThat(scene.notices)
        .singleElement()
        .extracting(NodeEvent::message)
        .asString()
        .contains("has no stream", "refused", "kubelet 8");
  }

  @Test
  void aFaultThatNothingCuresEscalatesWithinTheBudgetAndThenGoesOnSlowly() {
    scene.budget = 2;
    scene.kubelet = 0;
    scene.pass(600);
    assertThat(scene.actionNames())
        .startsWith(
            "Reregister",
            "Reregister",
            "Reregister",
            "Exit",
            "Reregister",
            "Reregister",
            "Reregister",
            "Exit")
        .filteredOn("Exit"::equals)
        .hasSize(2);
    assertThat(scene.reasons()).containsExactly("ResourceLost", "RepairBudgetSpent");
    scene.actions.clear();
    scene.pass(600);
    assertThat(scene.actionNames()).containsOnly("Reregister").hasSize(10);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a.sock", "intel.com_a.sock", "cpudp_a.sock", "gdp-cmRtYS9h-1700000000.sock"})
  void aRivalIsKnownByItsSocketAndLeftAloneUntilItGoes(String socket) {
    scene.neighbours = List.of(scene.socket(socket));
    scene.kubelet = 3;
    scene.pass(600);
    assertThat(scene.actions).isEmpty();
    assertThat(scene.notices)
        .singleElement()
        .matches(notice ->
            notice.reason() == Reason.RESOURCE_CONTESTED && notice.message().contains(socket));
    scene.neighbours = List.of();
    scene.kubelet = 0;
    scene.pass(1);
    assertThat(scene.actionNames()).containsExactly("Reregister");
  }

  @Test
  void anUnrelatedPluginIsNoRival() {
    scene.neighbours = List.of(scene.socket("nvidia-gpu.sock"));
    scene.kubelet = 0;
    scene.pass(1);
    assertThat(scene.actionNames()).containsExactly("Reregister");
  }

  @Test
  void aListThatOutlastsItsSenderIsRepairedBesideAnOlderBystander() {
    scene.neighbours = List.of(scene.socket("nvidia-gpu.sock"));
    scene.pass(10);
    scene.kubelet = 3;
    scene.pass(1);
    assertThat(scene.actionNames()).containsExactly("Reregister");
  }

  @Test
  void aRivalKnownByTimingIsRepairedOnceItHasGoneThoughABystanderIsAsNew() {
    KubeletView.Neighbour bystander = scene.socket("nvidia-gpu.sock");
    scene.pass(0.5);
    scene.neighbours = List.of(bystander, scene.socket("vendor.sock"));
    scene.kubelet = 3;
    scene.pass(20);
    assertThat(scene.lastMessage()).contains("vendor.sock");
    assertThat(scene.actions).isEmpty();
    scene.neighbours = List.of(bystander);
    scene.pass(1);
    assertThat(scene.actionNames()).containsExactly("Reregister");
  }

  @Test
  void aBystanderThatIsBlamedHoldsUpTheRepairOnlyForTheGrace() {
    scene.neighbours = List.of(scene.socket("nvidia-gpu.sock"));
    scene.kubelet = 3;
    scene.pass(35);
    assertThat(scene.actions).isEmpty();
    scene.pass(1);
    assertThat(scene.actionNames()).containsExactly("Reregister");
  }

  @Test
  void anAppliedConfigNamesItsWarningsAndThePodsOfAResourceThatItWithdraws() {
    ConfigFileStatus.Builder file =
        ConfigFileStatus.newBuilder()
            .setName("a.json")
            .addResources(Scenario.A)
            .addResources("rdma/gone");
    scene.plugin.addConfigFiles(file);
    scene.pods =
        Optional.of(
            new PodList(
                List.of("ns/job"),
                List.of(new PodDevices("rdma/gone", List.of("0"), "ns/job", "main"))));
    scene.pass(10);
    scene.plugin.setConfigFiles(
        0, file.clearResources().addResources(Scenario.A).addWarnings("rdmaHcaMx is unknown"));
    scene.pass(10);
    assertThat(scene.lastMessage())
        .contains("withdraws", "rdma/gone (ns/job)", "1 warning: rdmaHcaMx is unknown");

    scene.plugin.setConfigFiles(0, file.addWarnings("the interface is set down"));
    scene.pass(10);
    assertThat(scene.reasons())
        .as("a warning about hardware is no edit")
        .containsExactly("ConfigApplied", "ConfigApplied");
  }

  @Test
  void theNodeAloneLeadsToRegistrationsWithBackOffAndNeverToAnExit() {
    scene.kubelet = null;
    scene.node = 0;
    scene.pass(34);
    assertQuiet();
    scene.pass(3600);
    assertThat(scene.actionNames()).containsOnly("Reregister").hasSizeBetween(5, 12);
    assertThat(scene.reasons()).containsExactly("ResourceLost");
  }

  @Test
  void aStaleNodeOnlyAlerts() {
    scene.node = 0;
    scene.pass(600);
    scene.node = 8;
    scene.pass(10);
    assertThat(scene.actions).isEmpty();
    assertThat(scene.reasons()).containsExactly("NodeStatusStale", "ResourceRestored");
  }

  @Test
  void unknownIsNeverZeroAndNeverWell() {
    scene.kubelet = null;
    scene.node = null;
    scene.pass(600);
    scene.node = 0;
    scene.nodeReady = false;
    scene.pass(600);
    assertThat(scene.actions).isEmpty();
    assertThat(scene.reasons()).containsExactly("ResourceLost");
    assertThat(scene.alerts()).containsExactly("unverified");
  }

  @ParameterizedTest
  @CsvSource({"7, fewer", "0, fewer", "10, more"})
  void tooFewOrTooManyDevicesAlertOnceAndRestartNothing(int have, String word) {
    scene.send(have);
    scene.resource.setShortfall("the link is down");
    scene.kubelet = have;
    scene.node = have;
    scene.pass(600);
    assertThat(scene.actions).isEmpty();
    assertThat(scene.notices)
        .singleElement()
        .matches(notice -> notice.reason() == Reason.DEVICES_MISSING)
        .extracting(NodeEvent::message)
        .asString()
        .contains(word + " than the 8", "the link is down");
  }

  @Test
  void aDeniedSocketIsNamedWithItsFixAndRestartsNothing() {
    scene
        .resource
        .setStreaming(false)
        .setObstacle(Obstacle.OBSTACLE_PERMISSION_DENIED)
        .setObstacleDetail(SocketState.denial("create a socket in", Path.of("/k")));
    scene.pass(600);
    assertThat(scene.actions).isEmpty();
    assertThat(scene.notices)
        .singleElement()
        .extracting(NodeEvent::message)
        .asString()
        .contains("permission denied to create a socket in /k", "spc_t");
  }

  @Test
  void aDeletedDirectoryRestartsBothContainersButNotWhileAStreamLives() {
    scene.plugin.setFolderDeleted(true);
    scene.deletedMount = Optional.of(Path.of("/k"));
    scene.pass(60);
    assertQuiet();
    scene.resource.setStreaming(false);
    scene.pass(0);
    assertThat(scene.actionNames()).containsExactly("Exit", "Remount");
  }

  @Test
  void anAbsentPluginAlertsOnlyPastTheGrace() {
    Supplier<PluginView> answering = scene.pluginView;
    scene.pluginView = PluginView.Absent::new;
    scene.pass(34);
    assertQuiet();
    scene.pass(600);
    scene.pluginView = answering;
    scene.pass(5);
    assertThat(scene.actions).isEmpty();
    assertThat(scene.reasons()).containsExactly("PluginDown", "ResourceRestored");
  }

  @Test
  void aFrozenPluginIsKilledEvenWithNoBudget() {
    scene.budget = 0;
    PluginView silent = new PluginView.Silent(scene.clock.instant());
    scene.pluginView = () -> silent;
    scene.pass(9.9);
    assertQuiet();
    scene.pass(1);
    assertThat(scene.actionNames()).containsExactly("Kill");
  }

  @Test
  void oneMissedProbeAfterTheWatchdogsOwnPauseKillsNothing() {
    PluginView silent = new PluginView.Silent(scene.clock.instant().minusSeconds(3600));
    scene.pluginView = () -> silent;
    scene.pass(0);
    assertQuiet();
  }

  @Test
  void aPodThatHandsOverRepairsNothing() {
    scene.plugin.setRole(Role.ROLE_YIELDING);
    scene.kubelet = 0;
    scene.pass(600);
    assertThat(scene.actions).isEmpty();
  }

  @Test
  void configChangesAreReportedOncePerChange() {
    ConfigFileStatus good =
        ConfigFileStatus.newBuilder()
            .setName("a.json")
            .setFingerprint("1")
            .addResources(Scenario.A)
            .build();
    for (ConfigFileStatus file :
        List.of(
            good,
            good.toBuilder().addErrors("a.json:1:2: wrong").setServingLastGood(true).build(),
            good)) {
      scene.plugin.clearConfigFiles().addConfigFiles(file);
      scene.pass(60);
    }
    assertThat(scene.reasons()).containsExactly("ConfigApplied", "ConfigRejected", "ConfigApplied");
  }

  private void assertQuiet() {
    assertThat(scene.actions).isEmpty();
    assertThat(scene.notices).isEmpty();
  }
}
