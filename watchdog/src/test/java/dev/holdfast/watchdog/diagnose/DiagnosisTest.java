package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.Safeguard;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kind of fault, from what is observed to its alarm and its repairs. */
class DiagnosisTest {
  private final Scenario scenario = new Scenario();

  @BeforeEach
  void startHealthy() {
    scenario.pass(600);
    assertQuiet();
  }

  @Test
  void aKubeletRestartOnlyWakesThePlugin() {
    scenario.resource.setStreaming(false).setObstacle(Obstacle.OBSTACLE_NO_KUBELET);
    scenario.kubeletState = SocketState.DEAD;
    scenario.kubelet = null;
    scenario.pass(30);
    assertQuiet();
    scenario.kubeletState = SocketState.LISTENING;
    scenario.kubelet = 0;
    scenario.node = 0;
    scenario.pass(0.1);
    scenario.resource.setStreaming(true).setRegistration(2).setCause(Cause.CAUSE_KUBELET_RESTARTED);
    scenario.kubelet = 8;
    scenario.pass(11);
    scenario.node = 8;
    scenario.pass(60);
    assertThat(scenario.actionNames()).containsExactly("Wake");
    assertThat(scenario.reasons()).containsExactly("Reregistered");
  }

  @Test
  void aBriefDifferenceIsIgnored() {
    scenario.kubelet = 0;
    scenario.pass(0.3);
    scenario.kubelet = 8;
    scenario.pass(60);
    assertQuiet();
  }

  @Test
  void aDisplacedResourceIsRestoredByRegisteringAgain() {
    scenario.kubelet = 0;
    scenario.effect =
        _ -> {
          scenario.kubelet = 8;
          scenario.resource.setRegistration(2).setCause(Cause.CAUSE_REQUESTED);
        };
    scenario.pass(1);
    assertThat(scenario.actions).containsExactly(new Action.Reregister(Scenario.A, "one", 1));
    assertThat(scenario.reasons()).containsExactly("ResourceLost", "Reregistered");
    scenario.pass(2);
    assertThat(scenario.reasons()).endsWith("ResourceRestored");
    assertThat(scenario.repairs)
        .singleElement()
        .matches(
            repair -> repair.cause().equals("displaced") && repair.outcome().equals("restored"));
  }

  @Test
  void theSameCountOfOtherIdsIsADifference() {
    scenario.kubeletDigest = 99L;
    scenario.pass(1);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
  }

  @Test
  void aListThatRestoresTheCountOfADisplacedResourceIsNoRecovery() {
    scenario.kubelet = 0;
    scenario.pass(0.1);
    scenario.send(9);
    scenario.kubelet = 9;
    scenario.pass(0.5);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
  }

  @Test
  void aFullCountWithoutAStreamIsALoss() {
    scenario
        .resource
        .setStreaming(false)
        .setObstacle(Obstacle.OBSTACLE_REFUSED)
        .setObstacleDetail("refused");
    scenario.pass(11);
    assertThat(scenario.events)
        .singleElement()
        .extracting(NodeEvent::message)
        .asString()
        .contains("has no stream", "refused", "kubelet 8");
  }

  @Test
  void aLastingFaultEscalatesUntilTheBudgetIsSpent() {
    scenario.budget = 2;
    scenario.kubelet = 0;
    scenario.pass(600);
    assertThat(scenario.actionNames())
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
    assertThat(scenario.reasons()).containsExactly("ResourceLost", "RepairBudgetSpent");
    scenario.actions.clear();
    scenario.pass(600);
    assertThat(scenario.actionNames()).containsOnly("Reregister").hasSize(10);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a.sock", "intel.com_a.sock", "cpudp_a.sock", "gdp-cmRtYS9h-1700000000.sock"})
  void aCompetitorWhoseSocketNamesTheResourceIsLeftAloneUntilItExits(String socket) {
    scenario.otherSockets = List.of(scenario.socket(socket));
    scenario.kubelet = 3;
    scenario.pass(600);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.events)
        .singleElement()
        .matches(event ->
            event.reason() == Reason.RESOURCE_CONTESTED && event.message().contains(socket));
    scenario.otherSockets = List.of();
    scenario.kubelet = 0;
    scenario.pass(1);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
  }

  @Test
  void anUnrelatedPluginIsNoCompetitor() {
    scenario.otherSockets = List.of(scenario.socket("nvidia-gpu.sock"));
    scenario.kubelet = 0;
    scenario.pass(1);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
  }

  @Test
  void anOlderUnrelatedSocketDoesNotDelayTheRepair() {
    scenario.otherSockets = List.of(scenario.socket("nvidia-gpu.sock"));
    scenario.pass(10);
    scenario.kubelet = 3;
    scenario.pass(1);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
  }

  @Test
  void whenTheSuspectedSocketGoesNoOtherIsSuspectedInstead() {
    KubeletView.OtherSocket unrelated = scenario.socket("nvidia-gpu.sock");
    scenario.pass(0.5);
    scenario.otherSockets = List.of(unrelated, scenario.socket("vendor.sock"));
    scenario.kubelet = 3;
    scenario.pass(20);
    assertThat(scenario.lastMessage()).contains("vendor.sock");
    assertThat(scenario.actions).isEmpty();
    scenario.otherSockets = List.of(unrelated);
    scenario.pass(1);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
  }

  @Test
  void aSocketSuspectedByTimingDelaysTheRepairOnlyForTheGrace() {
    scenario.otherSockets = List.of(scenario.socket("nvidia-gpu.sock"));
    scenario.kubelet = 3;
    scenario.pass(35);
    assertThat(scenario.actions).isEmpty();
    scenario.pass(1);
    assertThat(scenario.actionNames()).containsExactly("Reregister");
  }

  @Test
  void anAppliedConfigNamesItsWarnings() {
    editAFile();
    assertThat(scenario.lastMessage()).contains("a.json", "1 warning: rdmaHcaMx is unknown");
  }

  @Test
  void aWithdrawnResourceAlertsForAsLongAsPodsHoldIt() {
    PodDevices held = new PodDevices(Scenario.A, List.of("0"), "ns/job", "main");
    scenario.pods = Optional.of(new PodList(List.of("ns/job"), List.of(held)));
    scenario.expected = new Expected(8, "the config", 0).asWithdrawn();
    scenario.pass(600);
    assertThat(scenario.reasons()).containsExactly("ResourceWithdrawn");
    assertThat(scenario.lastMessage()).contains(Scenario.A + " (the pod ns/job)", "move the pods");

    scenario.expected = new Expected(8, "the config", 0);
    scenario.pass(5);
    assertThat(scenario.reasons()).containsExactly("ResourceWithdrawn", "PluginRecovered");
  }

  @Test
  void aNewWarningAboutHardwareIsNoConfigEdit() {
    ConfigFileStatus.Builder file = editAFile();
    scenario.plugin.setConfigFiles(0, file.addWarnings("the interface is set down"));
    scenario.pass(10);
    assertThat(scenario.reasons()).containsExactly("ConfigApplied", "ConfigApplied");
  }

  private ConfigFileStatus.Builder editAFile() {
    ConfigFileStatus.Builder file =
        ConfigFileStatus.newBuilder()
            .setName("a.json")
            .addResources(Scenario.A)
            .addResources("rdma/gone");
    scenario.plugin.addConfigFiles(file);
    scenario.pass(10);
    scenario.plugin.setConfigFiles(
        0, file.clearResources().addResources(Scenario.A).addWarnings("rdmaHcaMx is unknown"));
    scenario.pass(10);
    return file;
  }

  @Test
  void theNodesCountAloneNeverLeadsToARestart() {
    scenario.kubelet = null;
    scenario.node = 0;
    scenario.pass(34);
    assertQuiet();
    scenario.pass(3600);
    assertThat(scenario.actionNames()).containsOnly("Reregister").hasSizeBetween(5, 12);
    assertThat(scenario.reasons()).containsExactly("ResourceLost");
  }

  @Test
  void aStaleNodeOnlyAlerts() {
    scenario.node = 0;
    scenario.pass(600);
    scenario.node = 8;
    scenario.pass(10);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.reasons()).containsExactly("NodeStatusStale", "ResourceRestored");
  }

  @Test
  void unknownCountsAlertWithoutARepair() {
    scenario.kubelet = null;
    scenario.node = null;
    scenario.pass(600);
    scenario.node = 0;
    scenario.nodeState = NodeView.State.NOT_READY;
    scenario.pass(600);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.reasons()).containsExactly("ResourceLost");
    assertThat(scenario.alerts()).containsExactly("unverified");
  }

  @ParameterizedTest
  @CsvSource({"7, fewer", "0, fewer", "10, more"})
  void aWrongDeviceCountOnlyAlerts(int have, String word) {
    scenario.send(have);
    scenario.resource.setShortfall("the link is down");
    scenario.kubelet = have;
    scenario.node = have;
    scenario.pass(600);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.events)
        .singleElement()
        .matches(event -> event.reason() == Reason.DEVICES_MISSING)
        .extracting(NodeEvent::message)
        .asString()
        .contains(word + " than the 8")
        .matches(message -> message.contains("the link is down") == have < 8);
  }

  @Test
  void aDeniedSocketOnlyAlertsWithItsFix() {
    scenario
        .resource
        .setStreaming(false)
        .setObstacle(Obstacle.OBSTACLE_PERMISSION_DENIED)
        .setObstacleDetail(SocketState.denial("create a socket in", Path.of("/k")));
    scenario.pass(600);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.events)
        .singleElement()
        .extracting(NodeEvent::message)
        .asString()
        .contains("permission denied to create a socket in /k", "spc_t");
  }

  @Test
  void aDeletedDirectoryRestartsBothContainersOnceNoStreamIsLeft() {
    scenario.plugin.setDirectoryDeleted(true);
    scenario.deletedMount = Optional.of(Path.of("/k"));
    scenario.pass(60);
    assertQuiet();
    scenario.resource.setStreaming(false);
    scenario.pass(0);
    assertThat(scenario.actionNames()).containsExactly("Exit");
    scenario.pluginView = PluginView.Absent::new;
    scenario.pass(0);
    assertThat(scenario.actionNames()).containsExactly("Exit", "Remount");
  }

  @Test
  void anAbsentPluginAlertsOnlyPastTheGrace() {
    Supplier<PluginView> answering = scenario.pluginView;
    scenario.pluginView = PluginView.Absent::new;
    scenario.pass(34);
    assertQuiet();
    scenario.pass(600);
    scenario.pluginView = answering;
    scenario.pass(5);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.reasons()).containsExactly("PluginDown", "ResourceRestored");
  }

  @Test
  void aFrozenPluginIsKilledEvenWithNoBudget() {
    scenario.budget = 0;
    PluginView silent = new PluginView.Unresponsive(scenario.clock.instant());
    scenario.pluginView = () -> silent;
    scenario.pass(9.9);
    assertQuiet();
    scenario.pass(1);
    assertThat(scenario.actionNames()).containsExactly("Kill");
  }

  @Test
  void oneMissedProbeAfterTheWatchdogsOwnPauseKillsNothing() {
    PluginView silent = new PluginView.Unresponsive(scenario.clock.instant().minusSeconds(3600));
    scenario.pluginView = () -> silent;
    scenario.pass(0);
    assertQuiet();
  }

  @Test
  void aPodThatHandsOverRepairsNothing() {
    scenario.plugin.setRole(Role.ROLE_YIELDING);
    scenario.kubelet = 0;
    scenario.pass(600);
    assertThat(scenario.actions).isEmpty();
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
      scenario.plugin.clearConfigFiles().addConfigFiles(file);
      scenario.pass(60);
    }
    assertThat(scenario.reasons())
        .containsExactly("ConfigApplied", "ConfigRejected", "ConfigApplied");
  }

  @Test
  void aPauseKeepsNoticesInTheLogAndARejectionIsSentAfterIt() {
    scenario.paused = true;
    scenario.resource.setRegistration(2).setCause(Cause.CAUSE_KUBELET_RESTARTED);
    scenario.plugin.addConfigFiles(
        ConfigFileStatus.newBuilder().setName("a.json").addErrors("wrong"));
    scenario.pass(0);
    assertThat(scenario.diagnosis.unsent()).hasSize(2);
    scenario.pass(60);
    assertQuiet();
    scenario.paused = false;
    scenario.pass(60);
    assertThat(scenario.reasons()).containsExactly("ConfigRejected");
  }

  @Test
  void aPodThatHasHandedOverDoesNotEndTheOtherPodsAlarm() {
    scenario.setSafeguard(Safeguard.POD_RESOURCES, true, "a wrong mount");
    scenario.pass(40);
    scenario.replaceWatchdog();
    scenario.plugin.setRole(Role.ROLE_YIELDING);
    scenario.setSafeguard(Safeguard.POD_RESOURCES, false, "");
    scenario.pass(60);
    assertThat(scenario.alerts()).containsExactly("pod_resources_missing");
    assertThat(scenario.reasons()).containsExactly("PluginDegraded");
  }

  private void assertQuiet() {
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.events).isEmpty();
  }
}
