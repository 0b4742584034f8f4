package dev.holdfast.plugin.family.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shared pools as the hardware changes under them. */
class RdmaChangesTest {
  private static final String A = "rdma/a";

  @AutoClose private InventoryFixture rig;

  @BeforeEach
  void makeNode(@TempDir Path root) {
    rig = new InventoryFixture(root);
  }

  @Test
  void aDriverThatLoadsLateIsAwaitedByNameAndShowsWithinSeconds() {
    start(RdmaConfigs.pool("a", 2, "ens1f0"));
    assertThat(rig.pool(A).shortfall()).contains("load its RDMA driver");
    rig.host.function("0000:d8:00.0").rdma();
    rig.settle();
    assertThat(rig.healthy(A)).hasSize(2);
  }

  @Test
  void aMissingConnectionManagerNamesItsModuleAndHealthReturnsWithIt() {
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    rig.host.remove("/dev/infiniband/rdma_cm");
    rig.settle();
    assertThat(rig.unhealthy(A)).hasSize(2);
    assertThat(rig.pool(A).shortfall()).contains("rdma_ucm");
    rig.host.node("/dev/infiniband/rdma_cm");
    rig.settle();
    assertThat(rig.healthy(A)).hasSize(2);
  }

  @Test
  void exclusiveNamespaceModeStopsOnlyTheSharedPools() {
    rig.write("sriov.json", Samples.text("peer-answers/sriov.config.json"));
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    rig.host.write("/sys/module/ib_core/parameters/netns_mode", "N");
    rig.settle();
    assertThat(rig.healthy(A)).isEmpty();
    assertThat(rig.pool(A).shortfall()).contains("namespace mode is exclusive");
    assertThat(rig.healthy("nvidia.com/roce")).hasSize(3);
  }

  @Test
  void losingOneAdapterKeepsTheCountAndTakesItsNodesOutOfTheAnswer() throws IOException {
    start(RdmaConfigs.pool("a", 2, "ens24np0", "ens25np0"));
    rig.host.function("0000:3b:00.0").unplug();
    rig.settle();
    assertThat(rig.healthy(A)).hasSize(2);
    assertThat(rig.pool(A).adapters()).hasValue(1);
    assertThat(nodes()).containsExactly("umad1", "uverbs1", "rdma_cm");
  }

  @Test
  void aRenamedPortIsFollowedByItsAddressEvenAcrossARestart() {
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    rig.host.function("0000:3b:00.0").rename("ens24np0", "enp59s0");
    rig.start();
    assertThat(rig.healthy(A)).hasSize(2);
    assertThat(rig.problems())
        .singleElement()
        .asString()
        .contains("no interface is called \"ens24np0\"", "enp59s0");
  }

  @Test
  void aFlappingPortCountsOnlyWhereThePoolOptsInAndOnlyOnceItLasts() {
    start(
        RdmaConfigs.withLinkHealth(RdmaConfigs.pool("a", 2, "ens31np0")),
        RdmaConfigs.pool("b", 2, "ens31np0"));
    String state = rig.host.function("0000:af:00.0").path() + "/infiniband/mlx5_3/ports/1/state";
    for (int flap = 0; flap < 10; flap++) {
      rig.host.write(state, flap % 2 == 0 ? "1: DOWN" : "4: ACTIVE");
      rig.pass(Duration.ofSeconds(2));
      assertThat(rig.healthy(A)).hasSize(2);
    }
    rig.host.write(state, "1: DOWN");
    rig.settle();
    assertThat(rig.unhealthy(A)).hasSize(2);
    assertThat(rig.healthy("rdma/b")).hasSize(2);
    rig.host.write(state, "4: ACTIVE");
    rig.settle();
    assertThat(rig.healthy(A)).hasSize(2);
  }

  @Test
  void aBondIsSelectedByItsNameOrAMembersAndOneMemberDownIsDegraded() throws IOException {
    rig.host.directory("/sys/class/net/bond0/bonding");
    FakePciFunction first =
        rig.host.function("0001:41:00.0", "15b3", "101d", "mlx5_core", 0).ethernet("m0").rdma();
    FakePciFunction second =
        rig.host.function("0001:41:00.1", "15b3", "101d", "mlx5_core", 0).ethernet("m1");
    rig.host.link(first.path() + "/net/m0/master", "/sys/class/net/bond0");
    rig.host.link(second.path() + "/net/m1/master", "/sys/class/net/bond0");
    start(
        RdmaConfigs.withLinkHealth(RdmaConfigs.pool("a", 2, "bond0")),
        RdmaConfigs.pool("member", 2, "m1"));
    assertThat(nodes()).containsExactly("umad8", "uverbs8", "rdma_cm");
    assertThat(rig.pool("rdma/member").allocate(List.of("0")))
        .isEqualTo(rig.pool(A).allocate(List.of("0")));
    assertThat(rig.pool(A).adapters()).hasValue(2);
    first.carrier("m0", false);
    rig.settle();
    assertThat(rig.healthy(A)).hasSize(2);
    assertThat(rig.pool(A).adapters()).hasValue(1);
  }

  @Test
  void aStillHostIsReadAgainOnlyAfterAUeventOrAMinute() {
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    rig.settle();
    String owner = rig.host.function("0000:3b:00.0").path() + "/infiniband_mad/umad0/ibdev";
    rig.host.write(owner, "another");
    rig.settle();
    assertThat(rig.healthy(A)).hasSize(2);
    rig.pass(Duration.ofMinutes(1));
    assertThat(rig.healthy(A)).isEmpty();
    rig.host.write(owner, "mlx5_0");
    rig.host.node("/dev/unrelated");
    rig.pass(Duration.ofSeconds(2));
    assertThat(rig.healthy(A)).hasSize(2);
  }

  @Test
  void aHostThatCountsNoUeventsIsReadAtEveryScan() throws IOException {
    Files.delete(rig.host.path("/sys/kernel/uevent_seqnum"));
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    rig.settle();
    Files.delete(rig.host.path("/sys/bus/pci/devices/0000:3b:00.0"));
    rig.pass(Duration.ofSeconds(2));
    assertThat(rig.unhealthy(A)).hasSize(2);
  }

  @Test
  void anIntervalOfZeroKeepsTheFirstFindButNeverAnEmptyOne() {
    rig.host.function("0000:3b:00.0").unplug();
    rig.write(
        "rdma.json",
        RdmaConfigs.file(RdmaConfigs.pool("a", 2, "ens24np0"))
            .replaceFirst("\\{", "{\"periodicUpdateInterval\": 0,"));
    rig.start();
    rig.host.function("0000:3b:00.0").plug();
    rig.settle();
    rig.host.function("0000:3b:00.0").unplug();
    rig.settle();
    assertThat(rig.healthy(A)).hasSize(2);
  }

  private List<String> nodes() throws IOException {
    return rig.pool(A).allocate(List.of("0")).devices().stream()
        .map(node -> node.hostPath().substring("/dev/infiniband/".length()))
        .toList();
  }

  private void start(Object... pools) {
    rig.write("rdma.json", RdmaConfigs.file(pools));
    rig.start();
  }
}
