package dev.holdfast.watchdog.diagnose;

import static dev.holdfast.watchdog.diagnose.Scenario.A;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.proto.control.HardwareStatus;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PortStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.testkit.Samples;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PodRef;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MissingHardwareTest extends HardwareFixture {
  private static final String DECLARED =
      A + "=8," + A + "=adapters:2@accepted," + A + "=adapters:3";

  @Test
  void anAdapterIsNamedAndOnlyThePodsThatWereGivenItAreTold() {
    admit("before", "0");
    start("");
    unplugLast();
    node.pass(2);
    assertThat(onTheNode().getFirst())
        .contains(
            "1 of the 2 adapters that it has had: 0000:11:00.0 (ib1) is missing", "ns/before");
    admit("after", "1");
    node.pass(60);
    assertThat(toldPods()).containsExactly("ns/before");

    restartWatchdog();
    assertThat(failed()).containsExactly(SECOND);
    assertThat(toldPods()).containsOnly("ns/before");
    assertThat(onTheNode()).hasSize(1);
  }

  @Test
  void aVfThatWentWhileHoldfastWasAwayIsNamed() {
    useVfs();
    admit("lucky", "b0");
    admit("unlucky", "b1");
    start("");
    port(1).clearIds().addIds("b0");
    list(3);
    restartWatchdog();
    node.pass(20);
    assertThat(onTheNode().getFirst()).contains("b1 on ib1 is missing");
    assertThat(toldPods()).containsExactly("ns/unlucky");
  }

  @Test
  void aVfThatIsUnboundForSecondsIsNoFaultButALostPortIsAtOnce() {
    useVfs();
    start("");
    port(1).clearIds().addIds("b0");
    list(3);
    node.pass(10);
    port(1).addIds("b1");
    list(4);
    node.pass(10);
    assertThat(node.events).isEmpty();

    ports.removeLast();
    list(2);
    node.pass(2);
    assertThat(node.lastMessage()).contains("b0 on ib1, b1 on ib1 are missing");
  }

  @Test
  void aVfThatReturnsIsNotCalledAnAcceptedLossWhileItSettles() {
    loseAVfAndFindItWaiting();
    node.pass(3);

    list(4);
    node.resource.setPending(0);
    node.pass(2);
    assertThat(node.reasons()).containsExactly("DevicesMissing", "ResourceRestored");
    assertThat(node.lastMessage()).startsWith("rdma/a is back").contains("expected 4, sent 4");
  }

  @Test
  void aVfThatReturnsAndGoesOnWaitingEndsItsAlarm() {
    loseAVfAndFindItWaiting();
    node.pass(40);
    assertThat(node.alerts()).isEmpty();
  }

  private void loseAVfAndFindItWaiting() {
    useVfs();
    start("");
    port(1).clearIds().addIds("b0");
    list(3);
    node.pass(20);
    assertThat(node.alerts()).containsExactly("devices_missing");
    port(1).addIds("b1");
    node.resource.setTotal(4).setSelected(4).setPending(1);
  }

  @ParameterizedTest
  @CsvSource({
    "a1, false, same, 3",
    "a1, true, same, 4",
    "a1, false, edited, 4",
    "a0 a1 b0 b1, false, same, 4"
  })
  void aFreeVfMayBeReboundIntoAnotherPoolIfSomeAreLeft(
      String moved, boolean held, String config, int expected) {
    useVfs();
    ResourceStatus.Builder other =
        ResourceStatus.newBuilder().setName("rdma/dpdk").setConfigFingerprint("same");
    node.plugin.addResources(other);
    if (held) {
      admit("job", "a1");
    }
    start("");
    List<String> ids = List.of(moved.split(" "));
    port(0).clearIds().addIds("a0");
    if (ids.size() == 4) {
      ports.clear();
    }
    list(4 - ids.size());
    node.plugin.setResources(
        0, other.setConfigFingerprint(config).addPorts(PortStatus.newBuilder().addAllIds(ids)));
    node.pass(10);
    assertThat(node.diagnosis.resources().getFirst().counts().expected()).hasValue(expected);
  }

  @Test
  void withLinkHealthAPortWithoutACableIsNotNamedBesideARealLoss() {
    plug("0000:12:00.0", "ib2");
    port(0).setLinksUp(0).setUnhealthy(true);
    node.resource.setAdapters(2);
    start("");
    unplugLast();
    node.resource.setAdapters(1);
    node.pass(2);
    assertThat(failed()).containsExactly("0000:12:00.0");
  }

  @Test
  void anEditKeepsWhatWasMissingAndDoesNotNameWhatItTookOut() {
    plug("0000:12:00.0", "ib2");
    start("");
    unplugLast();
    node.pass(2);
    unplugLast();
    node.resource.setConfigFingerprint("two");
    node.pass(2);
    assertThat(failed()).containsExactly("0000:12:00.0");
  }

  @Test
  void aDeviceNodeIsNamedByItsPathWithItsPod() {
    ports.clear();
    node.resource.clearAdapters();
    for (String name : List.of("a", "b")) {
      node.resource.addHardware(
          HardwareStatus.newBuilder().setName("/dev/" + name).addIds("id-" + name));
      admit("has-" + name, "id-" + name);
    }
    list(2);
    start("");
    node.resource.removeHardware(1);
    list(1);
    node.pass(2);
    assertThat(onTheNode().getFirst()).contains("/dev/b is missing", "Pods affected: ns/has-b.");
  }

  @Test
  void aNewNodeWithTooFewAdaptersIsNeverProvenUntilALabelAcceptsIt() {
    start(DECLARED);
    assertThat(node.lastMessage())
        .contains("has 2 working adapters, fewer than the 3 expected from WATCHDOG_EXPECT");
    assertThat(node.awaited).containsExactly(A);

    node.labels.put("accepted", "yes");
    node.pass(2);
    assertThat(node.lastMessage()).contains("Nothing has come back");
    assertThat(node.awaited).isEmpty();

    plug("0000:12:00.0", "ib2");
    node.pass(40);
    assertThat(node.lastMessage())
        .contains("has 3 working adapters, more than the 2 expected", "remove the label");
    node.labels.clear();
    node.pass(2);
    assertThat(node.lastMessage()).startsWith("rdma/a is back");
  }

  @Test
  void aLabelAcceptsAnAdapterThatIsGoneButNotTheNextOne() {
    plug("0000:12:00.0", "ib2");
    start(DECLARED);
    unplugLast();
    node.pass(2);
    node.labels.put("accepted", "");
    node.pass(2);
    assertThat(node.alerts()).isEmpty();
    unplugLast();
    node.pass(2);
    assertThat(failed()).containsExactly(SECOND);
  }

  @Test
  void aLabelThatIsTakenBackBringsTheNameAndThePodsBack() {
    plug("0000:12:00.0", "ib2");
    admit("job", "0");
    start(DECLARED);
    unplugLast();
    node.pass(2);
    node.labels.put("accepted", "");
    node.pass(2);
    node.labels.clear();
    restartWatchdog();
    assertThat(onTheNode().getLast()).contains("0000:12:00.0 (ib2) is missing", "ns/job");
  }

  @Test
  void theNumberInTheAlarmIsTheOneThatALabelMustGive() {
    port(0).setLinksUp(0);
    start(DECLARED);
    node.pass(20);
    assertThat(onTheNode()).hasSize(2);
    assertThat(onTheNode().getFirst()).contains("has 1 working adapter, fewer than the 3");
    assertThat(onTheNode().getLast()).contains("0000:10:00.0 (ib0) is down");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "adapters:3 | adapters:2@x | 1",
        "8@x | 7@x=y | 1",
        "7@x=y | 8@x | 0",
        "8 | adapters:2 | 0"
      })
  void anEntryThatCanNeverApplyIsReported(String first, String second, int reports) {
    start(A + "=" + first + "," + A + "=" + second);
    assertThat(node.expectations.findings()).hasSize(reports);
  }

  @Test
  void aDeclaredAdapterNeedsItsLinkAndALabelAcceptsThatToo() {
    plug("0000:12:00.0", "ib2");
    port(2).setLinksUp(0);
    admit("job", "0");
    start(DECLARED);
    node.pass(20);
    assertThat(node.alerts()).containsExactly("link_down");
    assertThat(node.awaited).containsExactly(A);
    assertThat(toldPods()).isEmpty();
    node.labels.put("accepted", "");
    node.pass(2);
    assertThat(node.alerts()).isEmpty();
  }

  @Test
  void aLabelAcceptsALinkThatHasFailed() {
    plug("0000:12:00.0", "ib2");
    start(DECLARED);
    port(2).setLinksUp(0);
    node.pass(20);
    assertThat(node.alerts()).containsExactly("link_down");
    node.labels.put("accepted", "");
    node.pass(2);
    assertThat(node.alerts()).isEmpty();
    assertThat(node.lastMessage()).contains("Nothing has come back");
  }

  @Test
  void adaptersOfAPoolThatHasNoneAreAMistakeThatIsNamed() {
    useVfs();
    start(A + "=adapters:2");
    assertThat(node.lastMessage()).contains("is not one of Holdfast's shared RDMA pools");
  }

  @Test
  void aResourceIsProvenOnlyOnceTheNodeShowsItAndThenStaysSo() {
    node.node = 0;
    start("");
    assertThat(node.awaited).containsExactly(A);
    node.node = 8;
    node.pass(1);
    assertThat(node.awaited).isEmpty();
    node.kubelet = 0;
    node.pass(1);
    assertThat(node.awaited).isEmpty();
  }

  @Test
  void aPodGetsOneEventThatHasEveryCause() {
    admit("job", "0");
    start("");
    unplugLast();
    node.plugin.addFaults(
        NodeFault.newBuilder()
            .setKind(NodeFault.Kind.STALE_ALLOCATION)
            .setDetail("delete it")
            .putPods("uid-job", "rdma/a gave it /dev/infiniband/umad1, which is gone"));
    node.pass(60);
    assertThat(node.lastMessage())
        .contains("0000:11:00.0 (ib1) is missing", "cannot start a container again", "umad1");
    assertThat(node.events.getLast().pod()).contains(new PodRef("ns/job", "uid-job"));
  }

  @Test
  void theAlarmWaitsForTheNamesOfItsPodsAndAPauseTellsNone() {
    start("");
    node.holders = new KubeletView.Holders(Map.of(), List.of(), true, List.of());
    unplugLast();
    node.pass(5);
    assertThat(node.events).isEmpty();
    node.paused = true;
    admit("job", "0");
    node.pass(5);
    assertThat(node.events).isEmpty();
  }

  @Test
  void theFilesOfFormatVersion1Open() throws IOException {
    for (String name : List.of("devices.json", "links.json")) {
      Files.copy(Samples.path("state-v1/" + name), state.resolve(name));
    }
    admit("job", "0");
    unplugLast();
    port(0).setLinksUp(0);
    start(A + "=adapters:2");
    node.pass(20);
    assertThat(node.lastMessage())
        .contains("0000:11:00.0 (ib1) is missing", "the link of 0000:10:00.0 (ib0) is down");
  }

  private List<String> failed() {
    return FailedDevice.names(node.diagnosis.alarms().failedDevices(Check.COUNT.of(A)));
  }
}
