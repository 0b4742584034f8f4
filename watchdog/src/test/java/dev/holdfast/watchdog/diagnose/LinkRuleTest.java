package dev.holdfast.watchdog.diagnose;

import static dev.holdfast.watchdog.diagnose.Scenario.A;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LinkRuleTest extends HardwareFixture {
  @Test
  void aLinkThatGoesDownIsNamedWithItsPodsWithinTheGraceAndEnds() {
    admit("early", "0");
    start("");
    port(1).setLinksUp(0);
    node.pass(15);
    assertThat(node.events).isEmpty();
    node.pass(5);
    assertThat(node.alerts()).containsExactly("link_down");
    assertThat(onTheNode())
        .singleElement()
        .asString()
        .startsWith("rdma/a: the link of 0000:11:00.0 (ib1) is down. Pods affected: ns/early.");
    admit("late", "1");
    node.pass(60);
    assertThat(toldPods()).containsExactly("ns/early", "ns/late");
    assertThat(onTheNode()).hasSize(1);

    port(1).setLinksUp(1);
    node.pass(2);
    assertThat(node.alerts()).isEmpty();
    assertThat(node.lastMessage()).startsWith("The links of rdma/a are up again");
  }

  @Test
  void onlyThePodsWithAVfOfThatPortAreTold() {
    useVfs();
    admit("on-first", "a1");
    admit("on-second", "b0");
    start("");
    port(1).setLinksUp(0);
    node.pass(20);
    assertThat(toldPods()).containsExactly("ns/on-second");
    assertThat(node.lastMessage())
        .isEqualTo("This pod's rdma/a has failed: the link of 0000:11:00.0 (ib1) is down.");
  }

  @Test
  void aPortThatWasNeverCabledIsQuietUntilItHasBeenUp() {
    port(1).setLinksUp(0);
    start("");
    node.pass(600);
    assertThat(node.events).isEmpty();
    assertThat(node.awaited).isEmpty();
    port(1).setLinksUp(1);
    node.pass(5);
    port(1).setLinksUp(0);
    node.pass(20);
    assertThat(node.alerts()).containsExactly("link_down");
  }

  @Test
  void oneOfAFunctionsTwoLinksCounts() {
    port(0).setLinksUp(2);
    start("");
    port(0).setLinksUp(1);
    node.pass(20);
    assertThat(node.alerts()).containsExactly("link_down");
  }

  @Test
  void aLinkThatWentDownWhileHoldfastWasAwayIsFound() {
    start("");
    port(1).setLinksUp(0);
    restartWatchdog();
    node.pass(18);
    assertThat(node.alerts()).containsExactly("link_down");
  }

  @Test
  void afterARebootALinkHasTwoMinutesAndHoldsTheNodeBack() {
    start("");
    port(1).setLinksUp(0);
    node.bootedAt = node.clock.instant();
    restartWatchdog();
    node.pass(115);
    assertThat(node.events).isEmpty();
    assertThat(node.awaited).containsExactly(A);
    node.pass(25);
    assertThat(node.alerts()).containsExactly("link_down");
  }

  @Test
  void anInterfaceThatAPodGivesBackDownIsNoFault() {
    start("");
    port(1).clearLinksUp();
    node.pass(60);
    port(1).setLinksUp(0);
    node.pass(60);
    assertThat(node.events).isEmpty();
  }

  @Test
  void forgetAcceptsTheLinkAndSaysThatNothingCameBack() {
    start("");
    port(1).setLinksUp(0);
    node.pass(20);
    hardware.forget(A::equals);
    node.pass(2);
    assertThat(node.lastMessage()).contains("Nothing has come back");
    restartWatchdog();
    node.pass(60);
    assertThat(node.alerts()).isEmpty();
  }

  @Test
  void flapsThatNoScanSeesAreCountedAndEndAfterTheGrace() {
    admit("job", "0");
    start("");
    loseCarrier(2, 2);
    assertThat(node.events).isEmpty();
    loseCarrier(1, 2);
    assertThat(node.alerts()).containsExactly("link_flapping");
    assertThat(onTheNode().getFirst()).contains("0000:11:00.0 (ib1) keeps going down", "ns/job");
    node.pass(30);
    assertThat(node.alerts()).containsExactly("link_flapping");
    node.pass(10);
    assertThat(node.reasons())
        .containsExactly("DevicesMissing", "DeviceFailed", "ResourceRestored");
  }

  @Test
  void aSlowFlapWithoutACounterIsOneAlarm() {
    start("");
    for (int flap = 0; flap < 20; flap++) {
      port(1).setLinksUp(0);
      node.pass(4);
      port(1).setLinksUp(1);
      node.pass(120);
    }
    assertThat(node.reasons()).containsExactly("DevicesMissing");
    node.pass(600);
    assertThat(node.alerts()).isEmpty();
  }

  @Test
  void rareLossesAreNoFlap() {
    start("");
    loseCarrier(10, 301);
    assertThat(node.events).isEmpty();
  }

  @Test
  void creatingVfsAgainAndAgainIsNoFlap() {
    start("");
    for (int vfs = 0; vfs < 6; vfs++) {
      loseCarrier(1, 1);
      port(1).setSetup("ib1 " + vfs);
      node.pass(1);
      loseCarrier(2, 2);
      node.pass(20);
    }
    assertThat(node.events).isEmpty();
  }

  @Test
  void aNewWatchdogDoesNotEndAFlapThatGoesOn() {
    start("");
    loseCarrier(3, 5);
    restartWatchdog();
    loseCarrier(10, 5);
    assertThat(node.reasons()).containsExactly("DevicesMissing");
  }

  @Test
  void withLinkHealthOneAlarmNamesThePortAndThePods() {
    admit("job", "0");
    start("");
    port(1).setLinksUp(0).setUnhealthy(true);
    node.resource.setAdapters(1).setShortfall("the link of 0000:11:00.0 (ib1) is down");
    node.pass(60);
    assertThat(node.alerts()).containsExactly("devices_missing");
    assertThat(onTheNode().getFirst()).containsOnlyOnce("0000:11:00.0").contains("ns/job");
    assertThat(toldPods()).containsExactly("ns/job");

    port(1).setLinksUp(1);
    node.pass(3);
    port(1).setUnhealthy(false);
    node.resource.setAdapters(2).clearShortfall();
    node.pass(2);
    assertThat(node.reasons())
        .containsExactly("DevicesMissing", "DeviceFailed", "ResourceRestored");
  }

  private void loseCarrier(int times, int secondsApart) {
    for (int i = 0; i < times; i++) {
      port(1).setLinkLosses(port(1).getLinkLosses() + 1);
      node.pass(secondsApart);
    }
  }
}
