package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.common.vendor.SocketMatches;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReconnectRuleTest {
  private final Scenario scenario = new Scenario();
  private final PluginSocket socket = socket("gpu.sock");
  private List<PluginSocket> sockets = List.of(socket);
  private List<PluginSocket> unnamed = List.of();
  private ThirdPartyView.Reconnect record = ThirdPartyView.Reconnect.NONE;

  @BeforeEach
  void nameASocket() {
    scenario.guardThirdParty();
    scenario.thirdParty =
        () ->
            new ThirdPartyView(
                Map.of(Scenario.A, new SocketMatches("*.sock", false, sockets, unnamed)),
                Map.of(Scenario.A, record),
                Optional.empty());
    scenario.effect =
        _ ->
            record =
                new ThirdPartyView.Reconnect(
                    Optional.of("id"), Optional.of(scenario.clock.instant()), Optional.empty());
    scenario.checkpointed = Optional.of(Map.of(Scenario.A, 8));
  }

  @Test
  void theSurvivorOfTwoMatchesIsNotRegisteredForTheOther() {
    sockets = List.of(socket, socket("other.sock"));
    scenario.pass(20);
    sockets = List.of(socket);
    scenario.kubelet = 0;
    scenario.pass(40);
    assertThat(scenario.actionNames()).containsExactly("DeletePod");
    assertThat(scenario.lastMessage()).contains("may be another plugin's");
  }

  @Test
  void aNewerMatchThatHasRunBesideThePluginForLongIsNoNewPod() {
    scenario.pass(20);
    sockets = List.of(socket, socket("other.sock"));
    scenario.pass(130);
    sockets = sockets.subList(1, 2);
    scenario.kubelet = 0;
    scenario.pass(40);
    assertThat(scenario.actionNames()).containsExactly("DeletePod");
  }

  @Test
  void aNewPodsSocketIsRegisteredWhenTheOldPodTakesTheResourceWithIt() {
    scenario.pass(20);
    sockets = List.of(socket, socket("new.sock"));
    scenario.pass(20);
    sockets = sockets.subList(1, 2);
    scenario.kubelet = 0;
    scenario.pass(2);
    assertThat(scenario.actionNames()).containsExactly("Reconnect");
  }

  @Test
  void aPluginThatHasJustStartedGetsTimeToRegister() {
    scenario.pass(20);
    sockets = List.of(socket("new.sock"));
    scenario.kubelet = 0;
    scenario.pass(9);
    assertThat(scenario.actions).isEmpty();
    scenario.pass(2);
    assertThat(scenario.actionNames()).containsExactly("Reconnect");
  }

  @Test
  void aLossFromBeforeTheWatchdogsStartDoesNotWaitForTheStartupGrace() {
    scenario.kubelet = 0;
    scenario.pass(12);
    assertThat(scenario.actionNames()).containsExactly("Reconnect");
  }

  @Test
  void aPluginThatAnswersAReconnectWithUnhealthyDevicesIsLeftAlone() {
    scenario.pass(20);
    scenario.kubelet = 0;
    scenario.pass(1.5);
    scenario.checkpointed = Optional.of(Map.of(Scenario.A, 0));
    scenario.pass(3000);
    assertThat(scenario.actionNames()).containsExactly("Reconnect");
    assertThat(scenario.reasons()).containsExactly("ResourceLost", "DevicesMissing");
  }

  @Test
  void aPluginThatThawsAndListsUnhealthyDevicesIsLeftAlone() {
    scenario.policy = Policy.DEFAULT;
    scenario.pass(20);
    sockets = List.of(frozen(socket));
    scenario.kubelet = 0;
    scenario.pass(12);
    assertThat(scenario.alerts()).containsExactly("plugin_frozen");
    sockets = List.of(socket);
    scenario.pass(0.5);
    // The list arrives just as the second look is due.
    scenario.clock.advance(Duration.ofMillis(500));
    scenario.checkpointed = Optional.of(Map.of(Scenario.A, 0));
    scenario.pass(60);
    assertThat(scenario.actionNames()).doesNotContain("Reconnect");
  }

  @Test
  void aSilentSocketInTheRegistryCountsOnlyWithoutANamedOneAndGetsNoPodDeleted() {
    unnamed = List.of(frozen(socket("csi.sock")));
    scenario.pass(60);
    assertThat(scenario.alerts()).isEmpty();
    sockets = List.of();
    scenario.pass(60);
    assertThat(scenario.alerts()).containsExactly("plugin_frozen");
    assertThat(scenario.lastMessage()).contains("csi.sock", "No pod is deleted");
    assertThat(scenario.actions).isEmpty();
  }

  @Test
  void anEmptyListIsNotReconnectedUntilTheKubeletHasDroppedTheResource() {
    scenario.pass(20);
    scenario.kubelet = 0;
    scenario.capacity = 0;
    scenario.checkpointed = Optional.of(Map.of(Scenario.A, 0));
    scenario.pass(30);
    assertThat(scenario.actions).isEmpty();
    scenario.checkpointed = Optional.of(Map.of());
    scenario.pass(1);
    assertThat(scenario.actionNames()).containsExactly("Reconnect");
  }

  @Test
  void aNameThatTheNodeHasNeverHadIsNotRegistered() {
    scenario.kubelet = 0;
    scenario.capacity = null;
    scenario.checkpointed = Optional.of(Map.of());
    scenario.pass(400);
    assertThat(scenario.actionNames()).doesNotContain("Reconnect");
    assertThat(scenario.lastMessage()).contains("never had a resource of that name");
  }

  @Test
  void withoutPodResourcesTheNodesLagIsNoLoss() {
    scenario.kubelet = null;
    scenario.pass(20);
    scenario.node = 0;
    scenario.pass(14);
    assertThat(scenario.actions).isEmpty();
    scenario.pass(15);
    assertThat(scenario.actionNames()).containsExactly("Reconnect");
  }

  @ParameterizedTest
  @CsvSource({"36, 3, 0", "37, 3, 2", "37, 8, 0"})
  void onlyFrom137IsAnotherListWithNoUnhealthyDeviceCheckedTwice(
      int minor, int capacity, int reconnects) {
    scenario.kubeletMinor = minor;
    scenario.pass(20);
    scenario.kubelet = 3;
    scenario.node = 3;
    scenario.capacity = capacity;
    scenario.pass(3000);
    assertThat(scenario.actionNames()).isEqualTo(Collections.nCopies(reconnects, "Reconnect"));
    assertThat(scenario.alerts()).containsExactly("devices_missing");
  }

  @ParameterizedTest
  @CsvSource({"true, false", "false, true"})
  void from137ThePodIsDeletedOnlyIfAReconnectLeavesTheListAsItWas(
      boolean changes, boolean deleted) {
    scenario.kubeletMinor = 37;
    scenario.pass(20);
    scenario.kubeletDigest = 100L;
    scenario.effect = _ -> scenario.kubeletDigest += changes ? 1 : 0;
    scenario.pass(60);
    assertThat(scenario.actionNames()).contains("Reconnect");
    assertThat(scenario.actionNames().contains("DeletePod")).isEqualTo(deleted);
    assertThat(scenario.alerts()).contains("displaced");
  }

  @ParameterizedTest
  @ValueSource(strings = {"paused", "observe", "stalled", "yielding"})
  void nothingIsRegisteredWhen(String situation) {
    scenario.pass(20);
    Policy usual = scenario.policy;
    switch (situation) {
      case "paused" -> scenario.paused = true;
      case "stalled" -> scenario.stalled = true;
      case "yielding" ->
          scenario.pluginView =
              () -> new PluginView.Answering(scenario.plugin.setRole(Role.ROLE_YIELDING).build());
      default ->
          scenario.policy =
              new Policy(
                  false,
                  usual.nodeGrace(),
                  usual.startupGrace(),
                  usual.frozenAfter(),
                  3,
                  usual.thirdParty());
    }
    scenario.kubelet = 0;
    scenario.pass(200);
    assertThat(scenario.actionNames()).doesNotContain("Reconnect");
  }

  private PluginSocket frozen(PluginSocket of) {
    PluginSocket.State state = new PluginSocket.Unresponsive(scenario.clock.instant());
    return new PluginSocket(of.path(), of.identity(), of.since(), state);
  }

  private PluginSocket socket(String name) {
    return new PluginSocket(
        Path.of(name), name, scenario.clock.instant(), new PluginSocket.Answering());
  }
}
