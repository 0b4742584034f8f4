package dev.holdfast.plugin.core.ownership;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.StartCheck;
import dev.holdfast.testkit.FakeUsbDevice;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A container does not start again with an answer that now names other hardware. */
class StoredAnswersTest {
  private static final String DPDK = "intel.com/dpdk";
  private static final String ROCE = "nvidia.com/roce";
  private static final String RDMA = "rdma/a";
  private static final String USB = "x.io/usb";
  private static final String VF2 = "0000:d8:01.2";
  private static final String VF3 = "0000:d8:01.3";
  private static final String PORT = "0000:3b:00.0";
  private static final String OTHER_PORT = "0000:5e:00.0";

  @AutoClose private InventoryFixture node;

  @BeforeEach
  void makeNode(@TempDir Path root) {
    node = new InventoryFixture(root);
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    rdma(10, "ens24np0");
    node.start();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "intel.com/dpdk, 0000:d8:01.2, 0000:d8:01.3, /dev/vfio/21",
    "nvidia.com/roce, 0000:3b:00.1, 0000:3b:00.2, /dev/infiniband/umad4"
  })
  void aRenumberedNodeBlocksItsHolderAndIsWithheldUntilTheNumbersAreBack(
      String resource, String held, String other, String path) {
    Runnable swap =
        resource.equals(DPDK)
            ? () -> node.host.function(held).swapIommuGroups(node.host.function(other))
            : () -> swapRdma(held, other);
    node.hold("pod", resource, held);
    node.settle();
    assertThat(check(resource).isRequired()).isFalse();
    swap.run();
    node.settle();
    assertThat(refusal(resource, held))
        .contains(path + ", which was " + held + " and is now " + other);
    assertThat(check(resource).reported()).singleElement().asString().contains("the pod pod,");
    assertThat(node.healthy(resource)).contains(held).doesNotContain(other);
    assertThat(node.pool(resource).shortfall()).contains("the pod pod holds " + path);
    swap.run();
    node.settle();
    assertThat(check(resource).isRequired()).isFalse();
    assertThat(node.healthy(resource)).contains(held, other);
  }

  @Test
  void aVfThatIsRenumberedDuringTheScanThatFirstSeesItsAnswerIsNotTakenForTheOther() {
    node.hold("pod", ROCE, "0000:3b:00.1");
    node.inventory.rescan();
    node.duringScan = () -> swapRdma("0000:3b:00.1", "0000:3b:00.2");
    node.scan();
    node.settle();
    assertThat(refusal(ROCE, "0000:3b:00.1")).contains("was 0000:3b:00.1 and is now 0000:3b:00.2");

    swapRdma("0000:3b:00.1", "0000:3b:00.2");
    node.settle();
    assertThat(check(ROCE).isRequired()).isFalse();
  }

  @Test
  void aVfsAnswerIsKnownToBeStaleWithNoStoredStateAndItsNeighbourStarts() {
    node.hold("stale", ROCE, "0000:3b:00.1");
    node.hold("fine", ROCE, "0000:3b:00.3");
    swapRdma("0000:3b:00.1", "0000:3b:00.2");
    Trees.delete(node.stateDir);
    node.start();
    assertThat(refusal(ROCE, "0000:3b:00.1")).contains("delete the pod");
    assertThat(refusal(ROCE, "0000:3b:00.3")).isEmpty();
  }

  @Test
  void aStalePodsVfDoesNotGoToItsReplacementWhileAnotherStalePodHasItsNode() {
    node.hold("a", DPDK, VF2);
    node.hold("b", DPDK, VF3);
    node.host.function(VF2).swapIommuGroups(node.host.function(VF3));
    node.settle();
    assertThat(node.healthy(DPDK)).isEmpty();
    node.release("a");
    node.settle();
    assertThat(node.healthy(DPDK)).containsExactly(VF3);
  }

  @ParameterizedTest(name = "seen by a scan {0}")
  @ValueSource(booleans = {true, false})
  void aSharedAnswerIsStaleOnceItsNodeIsAnotherAdaptersAlsoAfterARestart(boolean seen) {
    node.hold("pod", RDMA, "0");
    node.pass(Duration.ofSeconds(seen ? 2 : 0));
    swapRdma(PORT, "0000:3b:00.1");
    node.settle();
    node.start();
    assertThat(refusal(RDMA, "0")).contains("was " + PORT + " and is now 0000:3b:00.1");
    assertThat(node.healthy(ROCE)).hasSize(3);
    assertThat(node.healthy(RDMA)).hasSize(10);
  }

  @Test
  void aVfsNodeStaysOutOfASharedPoolWhoseAdapterTakesItsNumberAlsoBeforeTheNextScan() {
    swapRdma(PORT, "0000:3b:00.1");
    node.hold("vf", ROCE, "0000:3b:00.1");
    assertThatThrownBy(() -> node.hold("early", RDMA, "0")).hasMessageContaining("renumbered");
    node.settle();
    assertThat(node.healthy(RDMA)).hasSize(10);
    swapRdma(PORT, "0000:3b:00.1");
    node.settle();
    assertThat(node.healthy(RDMA)).isEmpty();
    assertThat(node.pool(RDMA).shortfall()).contains("the pod vf holds /dev/infiniband/umad0");
  }

  @Test
  void aResourceThatHasLeftTheConfigIsServedEmptyWhileItHasAStaleAnswer() {
    node.hold("pod", DPDK, VF2);
    node.write("sriov.json", SriovConfigs.dpdkAndRoce().replace("dpdk", "renamed"));
    node.settle();
    assertThat(node.resources()).doesNotContain(DPDK);
    node.host.function(VF2).swapIommuGroups(node.host.function(VF3));
    node.settle();
    assertThat(node.healthy(DPDK)).isEmpty();
    assertThat(refusal(DPDK, VF2)).contains("/dev/vfio/21");
    node.release("pod");
    node.settle();
    assertThat(node.resources()).doesNotContain(DPDK);
  }

  @Test
  void aPodsOwnVfsMayNotSwapNodesBecauseItsVariableSaysWhichIsWhose() {
    node.hold("pod", DPDK, VF2, VF3);
    node.host.function(VF2).swapIommuGroups(node.host.function(VF3));
    node.settle();
    assertThat(check(DPDK).reported()).singleElement().asString().contains("was " + VF2);
  }

  @Test
  void noEditOfTheConfigMakesAnAnswerStaleAndALaterRenumberingStillDoes() {
    node.hold("slot", RDMA, "9");
    node.hold("vf", ROCE, "0000:3b:00.1");
    node.settle();
    rdma(2, "ens30np0");
    node.write("sriov.json", SriovConfigs.dpdkAndRoce().replace("true", "false"));
    node.settle();
    node.start();
    assertThat(node.snapshot.published()).noneMatch(pool -> pool.startCheck().isRequired());
    swapRdma(PORT, OTHER_PORT);
    node.settle();
    assertThat(refusal(RDMA, "9")).contains("is now " + OTHER_PORT);
  }

  @ParameterizedTest(name = "{0} s later, after {1} more edits")
  @CsvSource({"0, 0", "20, 0", "5, 1"})
  void anAnswerFromJustBeforeAnEditIsSoundAlthoughTheCheckpointHasItLate(int seconds, int edits) {
    ContainerAllocation late = node.hold("pod", RDMA, "0");
    node.holdings.clear();
    for (int edit = 0; edit <= edits; edit++) {
      rdma(10, edit == 0 ? "ens25np0" : "ens30np0");
      node.settle();
    }
    node.pass(Duration.ofSeconds(seconds));
    node.hold("pod", RDMA, late, "0");
    node.settle();
    assertThat(check(RDMA).isRequired()).isFalse();

    swapRdma(PORT, OTHER_PORT);
    node.settle();
    assertThat(refusal(RDMA, "0")).contains("was " + PORT + " and is now " + OTHER_PORT);
  }

  @Test
  void whatAPoolGaveLongAgoIsNoLongerItsOwn() {
    ContainerAllocation old = node.hold("pod", RDMA, "0");
    node.holdings.clear();
    rdma(10, "ens25np0");
    node.pass(Duration.ofMinutes(2));
    node.hold("pod", RDMA, old, "0");
    node.settle();
    assertThat(refusal(RDMA, "0")).contains("umad0, which is not that resource's");
  }

  @Test
  void twoAdaptersOfOnePoolMaySwapTheirNumbers() {
    rdma(10, "ens24np0", "ens25np0");
    node.settle();
    node.hold("pod", RDMA, "0");
    node.settle();
    swapRdma(PORT, OTHER_PORT);
    node.settle();
    assertThat(check(RDMA).isRequired()).isFalse();
  }

  @Test
  void aPoolThatIsNotRescannedStillFollowsItsAdaptersNodes() {
    node.write(
        "rdma.json",
        "{\"periodicUpdateInterval\": 0, "
            + RdmaConfigs.file(RdmaConfigs.pool("a", 2, "ens24np0")).substring(1));
    node.settle();
    swapRdma(PORT, OTHER_PORT);
    node.settle();
    assertThat(node.hold("pod", RDMA, "0").devices())
        .map(DeviceNode::hostPath)
        .contains("/dev/infiniband/uverbs1");
  }

  @Test
  void anAnswerThatThePoolNeverGaveIsStaleAndANewPodWithItsIdIsNot() {
    ContainerAllocation fromBeforeTheReboot = node.hold("gone", RDMA, "0");
    node.holdings.clear();
    swapRdma(PORT, OTHER_PORT);
    node.start();
    node.hold("admitted", RDMA, fromBeforeTheReboot, "0");
    assertThat(refusal(RDMA, "0")).contains("yet to be checked");
    node.settle();
    assertThat(refusal(RDMA, "0")).contains("umad0, which is not that resource's");
    node.release("admitted");
    node.hold("replacement", RDMA, "0");
    assertThat(refusal(RDMA, "0")).isEmpty();
  }

  @Test
  void aPodThatTheReleasedVersionBlockedStaysBlockedAndTheOthersDoNot() throws IOException {
    node.hold("blocked", RDMA, "0");
    node.hold("passed", RDMA, "1");
    rdma(10, "ens25np0");
    Files.delete(node.stateDir.resolve("answers.json"));
    Files.writeString(
        node.stateDir.resolve("reboot.json"),
        "{\"version\":1,\"data\":{\"run\":\"1\",\"unverified\":{\"rdma/a\":[\"blocked\"]}}}");
    node.start();
    assertThat(refusal(RDMA, "0")).isNotEmpty();
    assertThat(refusal(RDMA, "1")).isEmpty();
  }

  @Test
  void theStoredSampleOpens() throws IOException {
    node.hold("pod", RDMA, "0");
    Files.write(
        node.stateDir.resolve("answers.json"),
        Files.readAllBytes(Samples.path("state-v1/answers.json")));
    node.start();
    assertThat(refusal(RDMA, "0")).contains("was " + OTHER_PORT + " and is now " + PORT);
  }

  @Test
  void aSerialPortIsStaleOnlyIfAnotherDeviceHasTakenItsNumber() {
    FakeUsbDevice first = serialPort("1-1", 2, "A", "ttyUSB0");
    FakeUsbDevice second = serialPort("1-2", 3, "B", "ttyUSB1");
    String id = holdUsb("{paths: [{path: /dev/ttyUSB*}]}");
    first.unplug();
    node.settle();
    assertThat(refusal(USB, id)).contains("/dev/ttyUSB0, which is gone");
    first = serialPort("1-3", 4, "A", "ttyUSB0");
    node.settle();
    assertThat(check(USB).isRequired()).as("in another port").isFalse();
    first.unplug();
    second.unplug();
    serialPort("1-2", 5, "B", "ttyUSB0");
    node.settle();
    assertThat(refusal(USB, id))
        .contains("was the USB device 1a86:7523 A and is now the USB device 1a86:7523 B");
  }

  @Test
  void twoLikeDevicesAreToldApartByTheirPorts() {
    List<FakeUsbDevice> ports =
        List.of(serialPort("1-1", 2, "", "ttyUSB0"), serialPort("1-2", 3, "", "ttyUSB1"));
    String id = holdUsb("{usb: [{vendor: 1a86, product: '7523', nodes: {tty: /dev/port0}}]}");
    ports.forEach(FakeUsbDevice::unplug);
    serialPort("1-1", 2, "", "ttyUSB1");
    serialPort("1-2", 3, "", "ttyUSB0");
    node.settle();
    assertThat(refusal(USB, id))
        .contains(
            "gave it /dev/ttyUSB0, which was the USB device 1a86:7523 in port 1-1 and is now the"
                + " USB device 1a86:7523 in port 1-2");
  }

  @Test
  void twoNodesOfOneDeviceThatSwapTheirContainerPathsAreStale() {
    FakeUsbDevice modem = serialPort("1-1", 2, "", "ttyUSB0").node(1, "ttyUSB1");
    String id = holdUsb("{usb: [{vendor: 1a86, product: '7523', nodes: {tty: /dev/port0}}]}");
    modem.unplug();
    serialPort("1-1", 2, "", "ttyUSB1").node(1, "ttyUSB0");
    node.settle();
    assertThat(refusal(USB, id))
        .contains("/dev/ttyUSB0 at /dev/port0, where /dev/ttyUSB1 belongs now");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theNodeThatALinkLedToIsWithheldWhileItsContainerMayRestart() throws IOException {
    List<FakeUsbDevice> ports =
        List.of(serialPort("1-1", 2, "A", "ttyUSB0"), serialPort("1-2", 3, "B", "ttyUSB1"));
    link("ttyUSB0", "ttyUSB1");
    String id = holdUsb("{paths: [{path: /dev/by-id-*}]}");
    ports.forEach(FakeUsbDevice::unplug);
    serialPort("1-1", 4, "A", "ttyUSB1");
    serialPort("1-2", 5, "B", "ttyUSB0");
    link("ttyUSB1", "ttyUSB0");
    node.start();
    node.settle();
    assertThat(check(USB).isRequired()).isFalse();
    assertThat(node.healthy(USB)).containsExactly(id);
    assertThat(node.pool(USB).shortfall()).contains("the pod pod may still have /dev/ttyUSB0");

    Path file = node.stateDir.resolve("answers.json");
    String bootId = Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    Files.writeString(file, Files.readString(file).replace(bootId, "an earlier boot"));
    node.start();
    assertThat(node.healthy(USB)).hasSize(2);
  }

  private void link(String a, String b) throws IOException {
    for (Map.Entry<String, String> link : Map.of("/dev/by-id-a", a, "/dev/by-id-b", b).entrySet()) {
      node.host.remove(link.getKey());
      Files.createSymbolicLink(node.host.path(link.getKey()), Path.of(link.getValue()));
    }
  }

  @Test
  void aDeviceThatIsReplacedBeforeAnyScanHasSeenItsAnswerBlocksItsHolder() {
    FakeUsbDevice given = serialPort("1-1", 4, "A", "ttyUSB0");
    node.write(
        "generic.yaml",
        "{domain: x.io, devices: [{name: usb, groups: [{paths: [{path: /dev/ttyUSB0}]}]}]}");
    node.settle();
    String id = node.healthy(USB).getFirst();
    node.hold("pod", USB, id);
    given.unplug();
    serialPort("1-2", 5, "B", "ttyUSB0");
    node.settle();
    assertThat(refusal(USB, id)).contains("/dev/ttyUSB0, which was", "delete the pod");
  }

  @Test
  void aPodThatHasEndedIsNotReportedAndTheKubeletIsAskedToDropIt() {
    node.hold("ended", DPDK, VF2);
    node.settle();
    node.ended.add("ended");
    node.host.function(VF2).swapIommuGroups(node.host.function(VF3));
    node.settle();
    assertThat(check(DPDK).reported()).isEmpty();
    assertThat(node.snapshot.ownership().wantsRewrite()).isTrue();
    node.pass(Duration.ofSeconds(25));
    assertThat(check(DPDK).reported())
        .as("as for an init container")
        .singleElement()
        .asString()
        .contains("UID ended");
  }

  private String holdUsb(String group) {
    node.write("generic.yaml", "{domain: x.io, devices: [{name: usb, groups: [" + group + "]}]}");
    node.settle();
    String id = node.healthy(USB).getFirst();
    node.hold("pod", USB, id);
    node.settle();
    return id;
  }

  @CanIgnoreReturnValue
  private FakeUsbDevice serialPort(String port, int number, String serial, String name) {
    return node.host.usb(port, "1a86", "7523", number).serial(serial).node(0, name);
  }

  private void swapRdma(String one, String other) {
    node.host.function(one).swapRdmaNodes(node.host.function(other));
  }

  private void rdma(int slots, String... interfaces) {
    node.write("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", slots, interfaces)));
  }

  private StartCheck check(String resource) {
    return node.snapshot.published().get(node.resources().indexOf(resource)).startCheck();
  }

  /** Empty if the container may start. */
  private String refusal(String resource, String id) {
    try {
      check(resource).check().allowStart(List.of(id));
      return "";
    } catch (IOException e) {
      return Text.cause(e);
    }
  }
}
