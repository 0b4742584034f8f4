package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.KubeletView.HeldTwice;
import dev.holdfast.watchdog.observe.KubeletView.Holders;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The alerts on who holds which device. */
class NodeRuleTest {
  private static final HeldTwice PAIR = new HeldTwice(Scenario.A, "7", List.of("ns/a", "ns/b"));

  private final Scenario scenario = new Scenario();

  @Test
  void anIdInTwoPodsAlertsOnceUntilItEnds() {
    scenario.holders = new Holders(Map.of(), List.of(PAIR), false, List.of());
    scenario.pass(600);
    assertThat(scenario.alerts()).containsExactly("held_twice");
    assertThat(scenario.reasons()).containsExactly("DeviceHeldTwice");
    assertThat(scenario.lastMessage())
        .isEqualTo(
            "On this node two pods hold the same device: the kubelet gave the ID \"7\" of rdma/a to"
                + " the pod ns/a and the pod ns/b. Delete one pod of each pair, and check the work"
                + " of the other.");

    scenario.holders = new Holders(Map.of(), List.of(), false, List.of());
    scenario.pass(5);
    assertThat(scenario.reasons()).containsExactly("DeviceHeldTwice", "PluginRecovered");
    assertThat(scenario.actions).isEmpty();
  }

  @Test
  void eachLaterPairGetsAnEventWhetherThePluginOrTheCheckpointShowsIt() {
    report(NodeFault.Kind.HELD_TWICE, "delete the pod ns/c or the pod ns/d");
    scenario.pass(5);
    assertThat(scenario.lastMessage()).contains("ns/c", "ns/d");
    report(NodeFault.Kind.HELD_TWICE, "delete the pod ns/e or the pod ns/f");
    scenario.pass(5);
    assertThat(scenario.lastMessage()).contains("ns/e", "ns/f");
    scenario.holders = new Holders(Map.of(), List.of(PAIR), false, List.of());
    scenario.pass(5);
    assertThat(scenario.lastMessage()).contains("ns/a", "ns/b", "ns/e", "ns/f");
    assertThat(scenario.reasons()).hasSize(3).containsOnly("DeviceHeldTwice");
  }

  @Test
  void anEventThatNamesPodsWaitsForAListThatIsDue() {
    scenario.expected = new Expected(8, "the config", 0).asWithdrawn();
    scenario.holders = new Holders(Map.of(), List.of(PAIR), true, List.of());
    scenario.pass(10);
    assertThat(scenario.reasons()).isEmpty();
    scenario.holders = new Holders(Map.of(), List.of(PAIR), false, List.of());
    scenario.pass(0);
    assertThat(scenario.reasons()).containsExactly("ResourceWithdrawn", "DeviceHeldTwice");
  }

  @Test
  void aStaleAllocationIsNotBlamedOnAReboot() {
    report(NodeFault.Kind.STALE_ALLOCATION, "delete the pod ns/a");
    scenario.pass(5);
    assertThat(scenario.reasons()).containsExactly("StaleAllocation");
    assertThat(scenario.lastMessage())
        .isEqualTo(
            "On this node containers whose devices have changed are blocked from starting"
                + " again: delete the pod ns/a.");
  }

  private void report(NodeFault.Kind kind, String detail) {
    scenario.plugin.clearFaults().addFaults(NodeFault.newBuilder().setKind(kind).setDetail(detail));
  }
}
