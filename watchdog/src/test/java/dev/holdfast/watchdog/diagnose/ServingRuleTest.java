package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.PluginView;
import java.nio.file.Path;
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
  private final Scenario scene = new Scenario();

  @BeforeEach
  void startHealthy() {
    scene.pass(600);
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        fault(
            "kubelet_down",
            "ResourceLost",
            "kubelet.devicePluginsDir",
            (scene, on) -> {
              scene.resource.setStreaming(!on);
              scene.kubeletState = on ? SocketState.MISSING : SocketState.LISTENING;
            }),
        fault(
            "kubelet_down",
            "ResourceLost",
            "the kubelet does not answer",
            (scene, on) -> {
              scene.stalled = on;
              scene.kubelet = on ? null : 8;
            }),
        fault(
            "unproven",
            "ResourceLost",
            "kubelet 0",
            (scene, on) -> {
              scene.plugin.setRole(on ? Role.ROLE_YIELDING : Role.ROLE_OWNER);
              scene.kubelet = on ? 0 : 8;
            }),
        fault(
            "allocate_failing",
            "AllocateFailing",
            "Permission denied",
            (scene, on) -> scene.resource.setAllocateObstacle(on ? "Permission denied" : "")),
        fault(
            "state_not_stored",
            "PluginDegraded",
            "no space",
            (scene, on) -> scene.stateFailure = Optional.of("no space").filter(_ -> on)),
        reported(NodeFault.Kind.STATE_NOT_STORED),
        reported(NodeFault.Kind.SCAN_STALLED),
        reported(NodeFault.Kind.HOST_MOUNT_MISSING),
        reported(NodeFault.Kind.LABELS_UNKNOWN));
  }

  @ParameterizedTest(name = "{0}: {2}")
  @MethodSource("faults")
  void itAlertsOnceWithItsCauseWhileItLasts(
      String diagnosis, String reason, String cause, BiConsumer<Scenario, Boolean> fault) {
    fault.accept(scene, true);
    scene.pass(35);
    assertThat(scene.alerts()).containsExactly(diagnosis);
    scene.pass(200);
    assertThat(scene.alerts()).containsExactly(diagnosis);
    assertThat(scene.reasons()).containsExactly(reason);
    assertThat(scene.lastMessage()).contains(cause);

    fault.accept(scene, false);
    scene.pass(2);
    assertThat(scene.alerts()).isEmpty();
    assertThat(scene.notices).hasSize(2).last().matches(notice -> !notice.reason().isWarning());
  }

  @ParameterizedTest(name = "{0}: {2}")
  @MethodSource("faults")
  void aPauseEndsItsAlertUntilThePauseEnds(
      String diagnosis, String reason, String cause, BiConsumer<Scenario, Boolean> fault) {
    fault.accept(scene, true);
    scene.pass(35);
    scene.paused = true;
    scene.pass(100);
    assertThat(scene.alerts()).isEmpty();
    scene.paused = false;
    scene.pass(35);
    assertThat(scene.alerts()).containsExactly(diagnosis);
    assertThat(scene.reasons()).containsExactly(reason, reason);
  }

  @Test
  void aPauseStopsTheRestartsForADeletedDirectory() {
    scene.paused = true;
    scene.plugin.setFolderDeleted(true);
    scene.deletedMount = Optional.of(Path.of("/k"));
    scene.resource.setStreaming(false);
    scene.pass(600);
    assertThat(scene.actions).isEmpty();
  }

  @Test
  void shortReturnsDoNotStartTheGraceAnew() {
    scene.kubeletState = SocketState.DEAD;
    for (int i = 0; i < 2; i++) {
      scene.resource.setStreaming(false);
      scene.pass(20);
      assertThat(scene.alerts()).hasSize(i);
      scene.resource.setStreaming(true);
      scene.pass(2);
    }
  }

  @Test
  void aSecondCrashAlertsUntilThePluginHasRunForTheGrace() {
    Supplier<PluginView> answering = scene.pluginView;
    for (int crashes = 0; crashes < 2; crashes++) {
      assertThat(scene.notices).noneMatch(notice -> notice.reason().isWarning());
      scene.pluginView = PluginView.Absent::new;
      scene.pass(4);
      scene.plugin.setInstance("after " + crashes);
      scene.pluginView = answering;
      scene.pass(30);
    }
    assertThat(scene.alerts()).containsExactly("plugin_crashing");
    scene.pass(6);
    assertThat(scene.alerts()).isEmpty();
    assertThat(scene.reasons())
        .containsSubsequence("PluginDown", "ResourceRestored", "PluginRecovered");
  }

  @Test
  void aHandoverHasADeadlineThoughEveryDeviceIsListed() {
    scene.plugin.setRole(Role.ROLE_SUCCESSOR);
    scene.pass(299);
    assertThat(scene.notices).isEmpty();
    scene.pass(1);
    assertThat(scene.reasons()).containsExactly("RolloutStalled");
  }

  @Test
  void nothingIsCalledRestoredWhileItHasNoDevice() {
    scene.send(0);
    scene.kubelet = 0;
    scene.node = 0;
    scene.pass(10);
    scene.resource.setStreaming(false);
    scene.pass(20);
    scene.resource.setStreaming(true);
    scene.pass(20);
    scene.expected = new Expected(0, "the operator", 0);
    scene.pass(60);
    assertThat(scene.reasons()).containsExactly("DevicesMissing", "ResourceLost");
    assertThat(scene.alerts()).isEmpty();
  }

  @Test
  void devicesOnTheirWayFromAnotherPoolAlertOnlyPastTheGrace() {
    scene.send(0);
    scene.resource.setPending(8).setShortfall("the pod ns/job holds it");
    scene.kubelet = 0;
    scene.node = 0;
    scene.pass(34);
    assertThat(scene.notices).isEmpty();
    scene.pass(2);
    assertThat(scene.reasons()).containsExactly("DevicesMissing");
    assertThat(scene.lastMessage()).contains("ns/job");
  }

  private static Arguments fault(
      String diagnosis, String reason, String cause, BiConsumer<Scenario, Boolean> fault) {
    return Arguments.of(diagnosis, reason, cause, fault);
  }

  private static Arguments reported(NodeFault.Kind kind) {
    return fault(
        kind.name().toLowerCase(Locale.ROOT),
        "PluginDegraded",
        "the plugin's words",
        (scene, on) -> {
          scene.plugin.clearFaults();
          if (on) {
            scene.plugin.addFaults(
                NodeFault.newBuilder().setKind(kind).setDetail("the plugin's words"));
          }
        });
  }
}
