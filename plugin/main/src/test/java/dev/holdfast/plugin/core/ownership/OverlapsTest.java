package dev.holdfast.plugin.core.ownership;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.OwnershipReport;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Hardware that several devices lead to goes to one pod. */
class OverlapsTest {
  private static final String DPDK = "intel.com/dpdk";
  private static final String ROCE = "nvidia.com/roce";
  private static final String RDMA = "rdma/all";
  private static final String VF2 = "0000:d8:01.2";
  private static final String VF3 = "0000:d8:01.3";
  private static final String ROCE_VF = "0000:3b:00.1";

  @AutoClose private InventoryFixture node;

  @BeforeEach
  void makeNode(@TempDir Path root) {
    node = new InventoryFixture(root);
    Stream.of("a", "b", "c", "ctl").forEach(name -> node.host.node("/dev/" + name));
  }

  @ParameterizedTest(name = "isRdma {0}")
  @ValueSource(booleans = {true, false})
  void aSharedRdmaPoolLeavesOutTheVfsOfAnSriovPool(boolean isRdma) {
    node.write("sriov.json", SriovConfigs.dpdkAndRoce().replace("true", "" + isRdma));
    rdma("vendors: ['15b3']");
    node.start();
    assertThat(nodes(node.hold("shared", RDMA, "0")))
        .contains("/dev/infiniband/uverbs0")
        .doesNotContain("/dev/infiniband/uverbs4");
    node.settle();
    assertThat(node.pool(RDMA).adapters()).hasValue(4);
    assertThat(node.healthy(ROCE)).hasSize(4);
    assertThat(node.problems()).singleElement().asString().contains("leaves out " + ROCE_VF, ROCE);
  }

  /** The watchdog accepts a lower count only when the fingerprint changes. */
  @Test
  void aPoolsFingerprintChangesWhenItBeginsToLeaveOutVfsAndNotWhenTheyVanish() {
    rdma("vendors: ['15b3']");
    node.start();
    String alone = fingerprint(RDMA);
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    node.settle();
    String beside = fingerprint(RDMA);
    assertThat(beside).isNotEqualTo(alone);

    node.healthy(ROCE).forEach(vf -> node.host.function(vf).unplug());
    node.settle();
    assertThat(node.healthy(ROCE)).isEmpty();
    assertThat(fingerprint(RDMA)).isEqualTo(beside);
  }

  @ParameterizedTest(name = "{0} s after the typo")
  @ValueSource(ints = {0, 5})
  void aSecondSharedPoolOnAnAdapterServesBesideOneThatIsKept(int seconds) {
    String config = RdmaConfigs.file(RdmaConfigs.pool("a", 2, "ens24np0"));
    node.write("z.json", config);
    node.start();
    node.write("z.json", config.replace("rdmaHcaMax", "rdmaHcaMx"));
    node.pass(Duration.ofSeconds(seconds));
    rdma("vendors: ['15b3']");
    node.settle();
    assertThat(counts()).containsExactlyInAnyOrder(2, 5);
    assertThat(node.problems()).noneMatch(text -> text.contains("would take them all"));
  }

  @Test
  void theVfsStayLeftOutWhenThePoolsOwnAdaptersFailAlsoAfterARestart() {
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    rdma("ifNames: [ens25np0, ens24v0]");
    node.start();
    node.host.function("0000:5e:00.0").unplug();
    node.start();
    assertThat(node.healthy(RDMA)).isEmpty();
    assertThat(node.pool(RDMA).shortfall()).contains(ROCE + " has the VF " + ROCE_VF);
  }

  @Test
  void aGenericPoolLeavesOutAVfUnderAnyOfItsNodes() {
    String vf = node.host.function(VF2).path();
    node.host.link("/sys/class/vfio-dev/vfio0", vf + "/vfio-dev/vfio0");
    node.host.node("/dev/vfio/devices/vfio0");
    node.write("sriov.json", SriovConfigs.dpdkAndRoce().replace("true", "false"));
    generic(
        pool(
            "xx", 1, "/dev/vfio/[0-9]*", "/dev/vfio/devices/*", "/dev/infiniband/umad4", "/dev/a"));
    node.start();
    assertThat(node.healthy("x.io/xx")).hasSize(1);
    assertThat(nodes(hold("pod", "x.io/xx"))).containsExactly("/dev/a");
    assertThat(node.pool("x.io/xx").selected()).isEqualTo(new Pool.Selected(1, 0));
  }

  @ParameterizedTest(name = "count {0}")
  @ValueSource(ints = {1, 3})
  void aPoolOfNothingButVfsKeepsThemAndTheFirstPodWins(int count) {
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    generic(pool("xx", count, "/dev/vfio/[0-9]*"));
    node.start();
    assertThat(node.healthy("x.io/xx")).hasSize(2 * count);
    assertThat(node.problems()).hasSize(2).allMatch(text -> text.contains("it overlaps with"));

    assertThat(nodes(hold("first", "x.io/xx"))).containsExactly("/dev/vfio/21");
    assertThatThrownBy(() -> node.hold("second", DPDK, VF2)).hasMessageContaining("x.io/xx");
    node.hold("other", DPDK, VF3);
    node.settle();
    assertThat(node.healthy(DPDK)).containsExactly(VF3);
    assertThat(node.pool(DPDK).shortfall()).contains("withheld " + VF2, "the pod first");
    assertThat(node.healthy("x.io/xx")).hasSize(count);

    node.holdings.clear();
    node.settle();
    assertThat(node.healthy(DPDK)).hasSize(2);
    assertThat(node.healthy("x.io/xx")).hasSize(2 * count);
  }

  @Test
  void oneVfOfAnIommuGroupWithholdsTheOtherAndOnePodCanHaveBoth() {
    oneGroup();
    assertThat(node.problems()).singleElement().asString().contains(VF2, VF3, "/dev/vfio/21");
    node.hold("first", DPDK, VF2);
    assertThatThrownBy(() -> node.hold("second", DPDK, VF3)).hasMessageContaining("/dev/vfio/21");
    node.settle();
    assertThat(node.healthy(DPDK)).containsExactly(VF2);
    assertThat(node.pool(DPDK).shortfall()).contains("the pod first holds /dev/vfio/21 as " + DPDK);
    node.holdings.clear();
    node.settle();
    node.hold("init", DPDK, VF2);
    assertThat(nodes(node.hold("init", DPDK, VF2, VF3))).contains("/dev/vfio/21");
    node.settle();
    assertThat(node.healthy(DPDK)).containsExactly(VF2, VF3);
    assertThat(node.snapshot.ownership().heldTwice()).isEmpty();
  }

  @Test
  void aRenamedGenericPoolWaitsForItsPodEvenWithNoStoredState() {
    generic(pool("old", 1, "/dev/a", "/dev/b"));
    node.start();
    hold("pod", "x.io/old");
    generic(pool("new", 1, "/dev/a", "/dev/b"));
    Trees.delete(node.stateDir);
    node.start();
    node.settle();
    assertThat(node.healthy("x.io/new")).hasSize(1);
    assertThat(node.pool("x.io/new").shortfall())
        .isEqualTo("withheld /dev/a: the pod pod holds it as x.io/old");
    node.holdings.clear();
    node.settle();
    assertThat(node.healthy("x.io/new")).hasSize(2);
  }

  @ParameterizedTest(name = "{0} is taken first")
  @CsvSource({"x.io/whole, x.io/tty", "x.io/tty, x.io/whole"})
  void aUsbDeviceAndItsSerialPortGoToOnePod(String first, String second) {
    node.host.usb("1-1", "0403", "6001", 2).node(0, "ttyUSB0");
    generic(
        pool("tty", 1, "/dev/ttyUSB*"),
        "{name: whole, groups: [{usb: [{vendor: '0403', product: '6001'}]}]}");
    node.start();
    assertThat(node.problems()).hasSize(2).allMatch(text -> text.contains("/dev/bus/usb/001/002"));
    hold("pod", first);
    assertThatThrownBy(() -> hold("second", second)).hasMessageContaining(first);
    node.settle();
    assertThat(node.healthy(first)).hasSize(1);
    assertThat(node.healthy(second)).isEmpty();
  }

  @Test
  void aDirectoryIsTheNodesInItUnlessItIsOnlyMounted() {
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    generic(
        pool("all", 1, "/dev/vfio"),
        "{name: view, groups: [{paths: [{path: /dev/vfio, type: Mount}]}]}");
    node.start();
    hold("viewer", "x.io/view");
    node.settle();
    assertThat(node.healthy(DPDK)).hasSize(2);
    hold("pod", "x.io/all");
    node.settle();
    assertThat(node.healthy(DPDK)).isEmpty();
    assertThat(node.problems()).noneMatch(text -> text.contains("x.io/view"));
  }

  @Test
  void aLinkIsTheNodeThatItLeadsTo() throws IOException {
    Files.createSymbolicLink(node.host.path("/dev/by-id"), Path.of("a"));
    generic(pool("xx", 1, "/dev/a"), pool("yy", 1, "/dev/by-id"));
    node.start();
    hold("pod", "x.io/yy");
    node.settle();
    assertThat(node.healthy("x.io/xx")).isEmpty();
  }

  @Test
  void whatTheConfigSharesStaysSharedAndQuiet() {
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    node.write(
        "rdma.json",
        RdmaConfigs.file(
            RdmaConfigs.pool("a", 2, "ens24np0"), RdmaConfigs.pool("b", 2, "ens24np0")));
    generic(
        pool("many", 3, "/dev/a"),
        pool("one", 1, "/dev/a"),
        pool("control", 1, "/dev/infiniband/rdma_cm", "/dev/vfio/vfio"),
        pool("verbs", 1, "/dev/infiniband/uverbs0"),
        "{name: left, groups: [{paths: [{path: /dev/b}, {path: /dev/ctl}]}]}",
        "{name: right, groups: [{paths: [{path: /dev/c}, {path: /dev/ctl}]}]}");
    node.start();
    List<Integer> before = counts();
    node.resources().forEach(resource -> hold(resource, resource));
    node.settle();
    assertThat(counts()).isEqualTo(before).hasSize(10).doesNotContain(0);
    assertThat(node.snapshot.problems())
        .allMatch(problem -> problem.severity() == Problem.Severity.NOTE);
    assertThat(node.problems())
        .hasSize(5)
        .anyMatch(text -> text.contains("x.io/left: pods share /dev/ctl with those of x.io/right"));
    assertThat(node.snapshot.ownership()).isEqualTo(OwnershipReport.NONE);
    assertThat(node.listCalls).isZero();
  }

  @Test
  void aVfsNodeIsSharedByAGenericAndAnRdmaPoolButNeverWithItsSriovPool() {
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    rdma("ifNames: [ens24v0]");
    generic(pool("verbs", 1, "/dev/infiniband/uverbs4"));
    node.start();
    assertThat(node.problems())
        .filteredOn(text -> text.contains("pods share"))
        .singleElement()
        .asString()
        .contains("x.io/verbs: pods share /dev/infiniband/uverbs4 with those of " + RDMA);

    node.hold("shared", RDMA, "0");
    node.settle();
    assertThat(node.healthy("x.io/verbs")).hasSize(1);
    assertThat(node.healthy(ROCE)).hasSize(3).doesNotContain(ROCE_VF);
  }

  @Test
  void aCpuOfAnExclusiveAndASharedPoolGoesToWhicheverIsTakenFirst() {
    String exclusive = "nokia.k8s.io/exclusive-a";
    String shared = "nokia.k8s.io/shared";
    node.write("poolconfig-a.yaml", "pools: {exclusive-a: {cpus: 2-3}, shared: {cpus: 1-2}}");
    node.start();
    node.hold("alone", exclusive, "2");
    node.settle();
    assertThat(node.hold("part", shared, "0").envs()).containsEntry("SHARED_CPUS", "1");
    node.release("alone");
    node.settle();
    assertThat(node.hold("whole", shared, "1").envs()).containsEntry("SHARED_CPUS", "1-2");
    node.settle();
    assertThat(node.healthy(exclusive)).containsExactly("3");

    node.write("poolconfig-a.yaml", "pools: {exclusive-a: {cpus: 2-3}, shared: {cpus: 1}}");
    node.settle();
    assertThat(node.healthy(exclusive)).as("once pinning has moved them").containsExactly("2", "3");
  }

  @Test
  void anUnreadableCheckpointWithholdsOnlyWhatOverlapsOrHasMoved() {
    oneGroup();
    generic(pool("xx", 1, "/dev/a", "/dev/b"), pool("yy", 1, "/dev/c"));
    node.settle();
    Pool before = node.pool(DPDK);
    node.kubeletAnswers = false;
    assertThatThrownBy(() -> before.allocate(List.of(VF2))).hasMessageContaining("cannot be read");
    generic(pool("xx", 1, "/dev/a"), pool("yy", 1, "/dev/b", "/dev/c"));
    node.host.function(ROCE_VF).swapRdmaNodes(node.host.function("0000:3b:00.2"));
    node.pass(Duration.ofSeconds(10));
    assertThat(node.healthy(DPDK)).isEmpty();
    assertThat(node.healthy(ROCE)).containsExactly("0000:3b:00.3", "0000:3b:00.4");
    assertThat(nodes(hold("pod", "x.io/yy"))).containsExactly("/dev/c");
    assertThat(node.pool("x.io/yy").shortfall()).contains("/dev/b", "cannot be read");
    assertThat(node.snapshot.ownership().unreadable()).isPresent();
    assertThat(node.snapshot.ownership().wantsRewrite()).isTrue();
    node.kubeletAnswers = true;
    node.settle();
    assertThat(counts()).containsExactlyInAnyOrder(2, 4, 1, 2);
  }

  @Test
  void aSharedPodFromBeforeAnUpgradeWithholdsNoVfAndASecondHolderIsReported() {
    rdma("vendors: ['15b3']");
    node.start();
    ContainerAllocation withVfs = node.hold("old", RDMA, "0");
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    node.settle();
    assertThat(node.healthy(ROCE)).as("after an edit").isEmpty();
    node.holdings.clear();
    node.settle();

    // The released version offered the VFs beside such a pod, and recorded no answers.
    Trees.delete(node.stateDir.resolve("answers.json"));
    node.hold("older", RDMA, withVfs, "0");
    node.hold("peer", RDMA, withVfs, "1");
    node.start();
    node.start();
    assertThat(node.healthy(ROCE)).hasSize(4);
    assertThat(node.snapshot.published()).noneMatch(pool -> pool.startCheck().isRequired());
    node.settle();
    assertThat(node.snapshot.ownership().heldTwice()).as("two that share").isEmpty();
    node.release("peer");
    node.hold("second", ROCE, ROCE_VF);
    node.settle();
    assertThat(node.snapshot.ownership().heldTwice())
        .containsExactly(
            "the pod second holds /dev/infiniband/umad4 as nvidia.com/roce, and the pod older holds"
                + " it as "
                + RDMA);
  }

  @Test
  void aVfInItsPodIsNoFaultOfASharedPool() {
    rdma("vendors: ['15b3'], linkTypes: [ether]");
    node.start();
    node.host.remove(node.host.function(ROCE_VF).path() + "/net/ens24v0");
    node.settle();
    assertThat(node.pool(RDMA).adapters()).hasValue(7);

    node.hold("pod", "other.io/vf", ContainerAllocation.EMPTY, ROCE_VF);
    node.settle();
    assertThat(node.pool(RDMA).adapters()).hasValue(7);
    assertThat(nodes(hold("shared", RDMA))).hasSize(13).doesNotContain("/dev/infiniband/uverbs4");
    assertThat(node.problems()).isEmpty();
  }

  @Test
  void theKubeletIsAskedForNamesOnlyWhileAllocationsPause() {
    oneGroup();
    node.hold("first", DPDK, VF2);
    for (int i = 0; i < 10; i++) {
      node.release("churn" + (i - 1));
      node.hold("churn" + i, ROCE, ROCE_VF);
      node.pass(Duration.ofSeconds(2));
    }
    assertThat(node.listCalls).isZero();
    assertThat(node.healthy(DPDK)).containsExactly(VF2);
    node.pass(Duration.ofSeconds(30));
    assertThat(node.listCalls).isEqualTo(3);
    assertThat(node.snapshot.ownership().wantsRewrite()).as("for a pod that lives").isFalse();
  }

  private void oneGroup() {
    node.host.function(VF3).iommuGroup(21);
    node.write("sriov.json", SriovConfigs.dpdkAndRoce());
    node.start();
  }

  private void rdma(String selectors) {
    node.write(
        "rdma.yaml",
        "configList: [{resourceName: all, rdmaHcaMax: 5, selectors: {" + selectors + "}}]");
  }

  private void generic(String... pools) {
    node.write("generic.yaml", "{domain: x.io, devices: [" + String.join(", ", pools) + "]}");
  }

  /** One group for each path. */
  private static String pool(String name, int count, String... paths) {
    return Stream.of(paths)
        .map(path -> "{count: " + count + ", paths: [{path: '" + path + "'}]}")
        .collect(Collectors.joining(", ", "{name: " + name + ", groups: [", "]}"));
  }

  @CanIgnoreReturnValue
  private ContainerAllocation hold(String pod, String resource) {
    return node.hold(pod, resource, node.healthy(resource).getFirst());
  }

  private List<Integer> counts() {
    return node.resources().stream().map(name -> node.healthy(name).size()).toList();
  }

  private static List<String> nodes(ContainerAllocation answer) {
    return answer.devices().stream().map(DeviceNode::hostPath).toList();
  }

  private String fingerprint(String resource) {
    return node.snapshot.published().stream()
        .filter(each -> each.pool().name().toString().equals(resource))
        .findFirst()
        .orElseThrow()
        .fingerprint();
  }
}
