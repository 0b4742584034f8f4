package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.Safeguard;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whatever is not seen to work is an alert within the grace, for as long as it lasts and no longer.
 */
class ServingRuleTest {
  private final Scenario scenario = new Scenario();

  @BeforeEach
  void startHealthy() {
    scenario.pass(600);
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        fault(
            "kubelet_down",
            "ResourceLost",
            "kubelet.devicePluginsDir",
            (scenario, on) -> {
              scenario.resource.setStreaming(!on);
              scenario.kubeletState = on ? SocketState.MISSING : SocketState.LISTENING;
            }),
        fault(
            "kubelet_down",
            "ResourceLost",
            "the kubelet does not answer",
            (scenario, on) -> {
              scenario.stalled = on;
              scenario.kubelet = on ? null : 8;
            }),
        fault(
            "unproven",
            "ResourceLost",
            "kubelet 0",
            (scenario, on) -> {
              scenario.plugin.setRole(on ? Role.ROLE_YIELDING : Role.ROLE_OWNER);
              scenario.kubelet = on ? 0 : 8;
            }),
        fault(
            "allocate_failing",
            "AllocateFailing",
            "Permission denied",
            (scenario, on) -> scenario.resource.setAllocateObstacle(on ? "Permission denied" : "")),
        fault(
            "state_not_stored",
            "PluginDegraded",
            "no space",
            (scenario, on) -> scenario.setSafeguard(Safeguard.STATE, on, "no space")),
        fault(
            "boot_install_failed",
            "BootIncomplete",
            "reboots are not covered",
            (scenario, on) ->
                scenario.setSafeguard(Safeguard.BOOT_INSTALL, on, "reboots are not covered")),
        safeguard("events_refused", Safeguard.EVENTS),
        safeguard("node_write_refused", Safeguard.NODE_WRITES),
        safeguard("pod_resources_missing", Safeguard.POD_RESOURCES),
        fault(
            "devices_missing",
            "DevicesMissing",
            "fewer than the 8",
            (scenario, on) -> {
              scenario.send(on ? 7 : 8);
              scenario.kubelet = on ? 7 : 8;
              scenario.node = on ? 7 : 8;
            }),
        fault(
            "node_stale",
            "NodeStatusStale",
            "Node 0",
            (scenario, on) -> scenario.node = on ? 0 : 8),
        fault(
            "contested",
            "ResourceContested",
            "a.sock",
            (scenario, on) -> {
              scenario.otherSockets = List.of(scenario.socket("a.sock"));
              scenario.kubelet = on ? 3 : 8;
            }),
        reported(NodeFault.Kind.PINNING_FAILED),
        reported(NodeFault.Kind.STATE_NOT_STORED),
        reported(NodeFault.Kind.SCAN_STALLED),
        reported(NodeFault.Kind.HOST_MOUNT_MISSING),
        reported(NodeFault.Kind.CHECKPOINT_UNREADABLE),
        reported(NodeFault.Kind.LABELS_UNKNOWN));
  }

  @ParameterizedTest(name = "{0}: {2}")
  @MethodSource("faults")
  void itAlertsOnceWithItsCauseWhileItLasts(
      String diagnosis, String reason, String cause, BiConsumer<Scenario, Boolean> fault) {
    fault.accept(scenario, true);
    scenario.pass(35);
    assertThat(scenario.alerts()).containsExactly(diagnosis);
    scenario.pass(200);
    assertThat(scenario.alerts()).containsExactly(diagnosis);
    assertThat(scenario.reasons()).containsExactly(reason);
    assertThat(scenario.lastMessage()).contains(cause);

    fault.accept(scenario, false);
    scenario.pass(2);
    assertThat(scenario.alerts()).isEmpty();
    assertThat(scenario.events).hasSize(2).last().matches(event -> !event.reason().isWarning());
  }

  @ParameterizedTest(name = "{0}: {2}")
  @MethodSource("faults")
  void aPauseEndsItsAlertUntilThePauseEnds(
      String diagnosis, String reason, String cause, BiConsumer<Scenario, Boolean> fault) {
    fault.accept(scenario, true);
    scenario.pass(35);
    scenario.paused = true;
    scenario.pass(100);
    assertThat(scenario.alerts()).isEmpty();
    scenario.paused = false;
    scenario.pass(35);
    assertThat(scenario.alerts()).containsExactly(diagnosis);
    assertThat(scenario.reasons()).containsExactly(reason, reason);
  }

  @ParameterizedTest(name = "{0}: {2}")
  @MethodSource("faults")
  void itsAlarmOutlastsTheWatchdogWithNoSecondEvent(
      String diagnosis, String reason, String cause, BiConsumer<Scenario, Boolean> fault) {
    fault.accept(scenario, true);
    scenario.pass(35);
    scenario.replaceWatchdog();
    for (int tenths = 0; tenths < 600; tenths++) {
      scenario.pass(0.1);
      assertThat(scenario.alerts()).containsExactly(diagnosis);
    }
    assertThat(scenario.reasons()).containsExactly(reason);

    scenario.replaceWatchdog();
    fault.accept(scenario, false);
    scenario.pass(37);
    assertThat(scenario.alerts()).isEmpty();
    assertThat(scenario.events).hasSize(2).last().matches(event -> !event.reason().isWarning());
  }

  @Test
  void aPauseStopsTheRestartsForADeletedDirectory() {
    scenario.paused = true;
    scenario.plugin.setDirectoryDeleted(true);
    scenario.deletedMount = Optional.of(Path.of("/k"));
    scenario.resource.setStreaming(false);
    scenario.pass(600);
    assertThat(scenario.actions).isEmpty();
  }

  @Test
  void aBriefRecoveryDoesNotRestartTheGrace() {
    scenario.kubeletState = SocketState.DEAD;
    for (int i = 0; i < 2; i++) {
      scenario.resource.setStreaming(false);
      scenario.pass(20);
      assertThat(scenario.alerts()).hasSize(i);
      scenario.resource.setStreaming(true);
      scenario.pass(2);
    }
  }

  @Test
  void aSecondCrashAlertsUntilThePluginHasRunForTheGrace() {
    Supplier<PluginView> answering = scenario.pluginView;
    for (int crashes = 0; crashes < 2; crashes++) {
      assertThat(scenario.events).noneMatch(event -> event.reason().isWarning());
      scenario.pluginView = PluginView.Absent::new;
      scenario.pass(4);
      scenario.plugin.setInstance("after " + crashes);
      scenario.pluginView = answering;
      scenario.pass(30);
    }
    assertThat(scenario.alerts()).containsExactly("plugin_crashing");
    scenario.pass(6);
    assertThat(scenario.alerts()).isEmpty();
    assertThat(scenario.reasons())
        .containsSubsequence("PluginDown", "ResourceRestored", "PluginRecovered");
  }

  @Test
  void aHandoverHasADeadlineThoughEveryDeviceIsListed() {
    scenario.plugin.setRole(Role.ROLE_SUCCESSOR);
    scenario.pass(299);
    assertThat(scenario.events).isEmpty();
    scenario.pass(1);
    assertThat(scenario.reasons()).containsExactly("RolloutStalled");
  }

  @Test
  void nothingIsCalledRestoredWhileItHasNoDevice() {
    scenario.send(0);
    scenario.kubelet = 0;
    scenario.node = 0;
    scenario.pass(10);
    scenario.resource.setStreaming(false);
    scenario.pass(20);
    scenario.resource.setStreaming(true);
    scenario.pass(20);
    scenario.expected = new Expected(0, "the operator", 0);
    scenario.pass(60);
    assertThat(scenario.reasons()).containsExactly("DevicesMissing", "ResourceLost");
    assertThat(scenario.alerts()).isEmpty();
  }

  @Test
  void aLossThatTheOperatorAcceptsIsNotCalledARecovery() {
    scenario.send(7);
    scenario.kubelet = 7;
    scenario.node = 7;
    scenario.pass(10);
    scenario.expected = new Expected(7, "the operator", 0);
    scenario.pass(10);
    assertThat(scenario.reasons()).containsExactly("DevicesMissing", "ResourceRestored");
    assertThat(scenario.lastMessage())
        .contains("are now the expected ones")
        .doesNotContain("is back");
  }

  @Test
  void theBackstopAlarmsWhateverTheOtherRulesSay() {
    scenario.kubelet = 0;
    scenario.onlyTheBackstop = true;
    scenario.pass(34);
    assertThat(scenario.events).isEmpty();
    scenario.pass(1);
    assertThat(scenario.alerts()).containsExactly("unproven");
  }

  @Test
  void anAlarmForMissingDevicesDoesNotHideAKubeletThatIsDown() {
    scenario.send(7);
    scenario.kubelet = 7;
    scenario.node = 7;
    scenario.pass(100);
    scenario.resource.setStreaming(false);
    scenario.kubelet = null;
    scenario.kubeletState = SocketState.DEAD;
    scenario.pass(29);
    assertThat(scenario.alerts()).containsExactly("devices_missing");
    scenario.pass(6);
    assertThat(scenario.alerts()).containsExactly("devices_missing", "kubelet_down");
  }

  @Test
  void devicesOnTheirWayFromAnotherPoolAlertOnlyPastTheGrace() {
    scenario.send(0);
    scenario.resource.setPending(8).setShortfall("the pod ns/job holds it");
    scenario.kubelet = 0;
    scenario.node = 0;
    scenario.pass(34);
    assertThat(scenario.events).isEmpty();
    scenario.pass(2);
    assertThat(scenario.reasons()).containsExactly("DevicesMissing");
    assertThat(scenario.lastMessage()).contains("ns/job");
  }

  private static Arguments fault(
      String diagnosis, String reason, String cause, BiConsumer<Scenario, Boolean> fault) {
    return Arguments.of(diagnosis, reason, cause, fault);
  }

  private static Arguments safeguard(String diagnosis, Safeguard safeguard) {
    return fault(
        diagnosis,
        "PluginDegraded",
        "the fix",
        (scenario, on) -> scenario.setSafeguard(safeguard, on, "the fix"));
  }

  private static Arguments reported(NodeFault.Kind kind) {
    return fault(
        kind.name().toLowerCase(Locale.ROOT),
        "PluginDegraded",
        "the plugin's words",
        (scenario, on) -> {
          scenario.plugin.clearFaults();
          if (on) {
            scenario.plugin.addFaults(
                NodeFault.newBuilder().setKind(kind).setDetail("the plugin's words"));
          }
        });
  }
}
