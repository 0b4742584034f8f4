package dev.holdfast.plugin.family.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.PortState;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shared pools as the hardware changes under them. */
class RdmaChangesTest {
  private static final String A = "rdma/a";

  @AutoClose private InventoryFixture fixture;

  @BeforeEach
  void makeNode(@TempDir Path root) {
    fixture = new InventoryFixture(root);
  }

  @Test
  void aDriverThatLoadsLateIsAwaitedByNameAndShowsWithinSeconds() {
    start(RdmaConfigs.pool("a", 2, "ens1f0"));
    assertThat(fixture.pool(A).shortfall()).contains("load its RDMA driver");
    fixture.host.function("0000:d8:00.0").rdma();
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
  }

  @Test
  void aMissingConnectionManagerNamesItsModuleAndHealthReturnsWithIt() {
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    fixture.host.remove("/dev/infiniband/rdma_cm");
    fixture.settle();
    assertThat(fixture.unhealthy(A)).hasSize(2);
    assertThat(fixture.pool(A).shortfall()).contains("rdma_ucm");
    fixture.host.node("/dev/infiniband/rdma_cm");
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
  }

  @Test
  void exclusiveNamespaceModeStopsOnlyTheSharedPools() {
    fixture.write("sriov.json", Samples.text("peer-answers/sriov.config.json"));
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    fixture.host.write("/sys/module/ib_core/parameters/netns_mode", "N");
    fixture.settle();
    assertThat(fixture.healthy(A)).isEmpty();
    assertThat(fixture.pool(A).shortfall()).contains("namespace mode is exclusive");
    assertThat(fixture.healthy("nvidia.com/roce")).hasSize(3);
  }

  @Test
  void losingOneAdapterKeepsTheCountAndTakesItsNodesOutOfTheAnswer() throws IOException {
    start(RdmaConfigs.pool("a", 2, "ens24np0", "ens25np0"));
    fixture.host.function("0000:3b:00.0").unplug();
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
    assertThat(fixture.pool(A).adapters()).hasValue(1);
    assertThat(nodes()).containsExactly("umad1", "uverbs1", "rdma_cm");
    assertThat(fixture.problems()).as("no warning blames the config").isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 300})
  void belowMinAdaptersEveryDeviceIsUnhealthyUntilTheAdapterIsBack(int interval) {
    startWith(interval, RdmaConfigs.pool("a", 2, "ens24np0", "ens25np0").with("minAdapters", 2));
    assertThat(fixture.healthy(A)).hasSize(2);
    fixture.host.function("0000:3b:00.0").unplug();
    fixture.settle();
    assertThat(fixture.unhealthy(A)).hasSize(2);
    assertThat(fixture.pool(A).shortfall()).contains("minAdapters is 2 and the pool has 1 working");
    fixture.host.function("0000:3b:00.0").plug();
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
  }

  @Test
  void linkHealthDecidesWhetherALinkCountsForMinAdapters() {
    start(
        RdmaConfigs.withLinkHealth(RdmaConfigs.pool("a", 2, "ens24np0", "ens25np0"))
            .with("minAdapters", 2),
        RdmaConfigs.pool("b", 2, "ens24np0", "ens25np0").with("minAdapters", 2));
    fixture.host.function("0000:3b:00.0").carrier("ens24np0", false);
    fixture.settle();
    assertThat(fixture.unhealthy(A)).hasSize(2);
    assertThat(fixture.healthy("rdma/b")).hasSize(2);
    assertThat(ports(A).getFirst()).matches(PortState::unhealthy);
    assertThat(ports("rdma/b").getFirst()).matches(port -> port.isDown() && !port.unhealthy());
  }

  @Test
  void aPoolThatKeepsItsFirstAdaptersStillReportsWhatBecomesOfThem() {
    startWith(0, RdmaConfigs.pool("a", 2, "ens24np0", "ens25np0"));
    fixture.host.function("0000:3b:00.0").unplug();
    fixture.host.function("0000:5e:00.0").carrier("ens25np0", false);
    fixture.settle();
    assertThat(fixture.pool(A).adapters()).hasValue(1);
    assertThat(ports(A)).singleElement().matches(PortState::isDown);
    fixture.host.function("0000:3b:00.0").plug();
    fixture.settle();
    assertThat(fixture.pool(A).adapters()).hasValue(2);
  }

  @Test
  void aVfHasItsPfsLinkAndARepresentorHidesNoLoss() {
    FakePciFunction pf = fixture.host.function("0000:3b:00.0").ethernet("a_rep0");
    fixture.host.write(pf.path() + "/net/ens24np0/phys_switch_id", "ab");
    fixture.host.write(pf.path() + "/net/ens24np0/phys_port_name", "p0");
    fixture.host.write(pf.path() + "/net/a_rep0/carrier_down_count", 9);
    start(RdmaConfigs.pool("a", 2, "ens24np0", "ens24v0"));
    fixture.host.function("0000:3b:00.1").carrier("ens24v0", false);
    fixture.settle();
    assertThat(ports(A)).noneMatch(PortState::isDown);
    pf.carrier("ens24np0", false);
    fixture.host.write(pf.path() + "/net/ens24np0/carrier_down_count", 2);
    fixture.settle();
    assertThat(ports(A))
        .allMatch(port -> port.isDown() && port.linkLosses() == 2)
        .extracting(PortState::interfaceName)
        .containsExactly("ens24np0", "ens24v0");
  }

  @Test
  void aRenamedPortIsFollowedByItsAddressEvenAcrossARestart() {
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    fixture.host.function("0000:3b:00.0").rename("ens24np0", "enp59s0");
    fixture.start();
    assertThat(fixture.healthy(A)).hasSize(2);
    assertThat(fixture.problems())
        .singleElement()
        .asString()
        .contains("no interface is called \"ens24np0\"", "enp59s0");
  }

  @Test
  void aFlappingPortCountsOnlyWhereThePoolOptsInAndOnlyOnceItLasts() {
    start(
        RdmaConfigs.withLinkHealth(RdmaConfigs.pool("a", 2, "ens31np0")),
        RdmaConfigs.pool("b", 2, "ens31np0"));
    String state =
        fixture.host.function("0000:af:00.0").path() + "/infiniband/mlx5_3/ports/1/state";
    for (int flap = 0; flap < 10; flap++) {
      fixture.host.write(state, flap % 2 == 0 ? "1: DOWN" : "4: ACTIVE");
      fixture.pass(Duration.ofSeconds(2));
      assertThat(fixture.healthy(A)).hasSize(2);
    }
    fixture.host.write(state, "1: DOWN");
    fixture.settle();
    assertThat(fixture.unhealthy(A)).hasSize(2);
    assertThat(fixture.healthy("rdma/b")).hasSize(2);
    fixture.host.write(state, "4: ACTIVE");
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
  }

  @Test
  void aBondIsSelectedByItsNameOrAMembersAndOneMemberDownIsDegraded() throws IOException {
    fixture.host.directory("/sys/class/net/bond0/bonding");
    FakePciFunction first =
        fixture.host.function("0001:41:00.0", "15b3", "101d", "mlx5_core", 0).ethernet("m0").rdma();
    FakePciFunction second =
        fixture.host.function("0001:41:00.1", "15b3", "101d", "mlx5_core", 0).ethernet("m1");
    fixture.host.link(first.path() + "/net/m0/master", "/sys/class/net/bond0");
    fixture.host.link(second.path() + "/net/m1/master", "/sys/class/net/bond0");
    start(
        RdmaConfigs.withLinkHealth(RdmaConfigs.pool("a", 2, "bond0")),
        RdmaConfigs.pool("member", 2, "m1"));
    assertThat(nodes()).containsExactly("umad8", "uverbs8", "rdma_cm");
    assertThat(fixture.pool("rdma/member").allocate(List.of("0")))
        .isEqualTo(fixture.pool(A).allocate(List.of("0")));
    assertThat(fixture.pool(A).adapters()).hasValue(2);
    first.carrier("m0", false);
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
    assertThat(fixture.pool(A).adapters()).hasValue(1);
  }

  @Test
  void aStillHostIsReadAgainOnlyAfterAUeventOrAMinute() {
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    fixture.settle();
    String owner = fixture.host.function("0000:3b:00.0").path() + "/infiniband_mad/umad0/ibdev";
    fixture.host.write(owner, "another");
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
    fixture.pass(Duration.ofMinutes(1));
    assertThat(fixture.healthy(A)).isEmpty();
    fixture.host.write(owner, "mlx5_0");
    fixture.host.node("/dev/unrelated");
    fixture.pass(Duration.ofSeconds(2));
    assertThat(fixture.healthy(A)).hasSize(2);
  }

  @Test
  void aHostThatCountsNoUeventsIsReadAtEveryScan() throws IOException {
    Files.delete(fixture.host.path("/sys/kernel/uevent_seqnum"));
    start(RdmaConfigs.pool("a", 2, "ens24np0"));
    fixture.settle();
    Files.delete(fixture.host.path("/sys/bus/pci/devices/0000:3b:00.0"));
    fixture.pass(Duration.ofSeconds(2));
    assertThat(fixture.unhealthy(A)).hasSize(2);
  }

  @Test
  void anIntervalOfZeroKeepsTheFirstFindButNeverAnEmptyOne() {
    fixture.host.function("0000:3b:00.0").unplug();
    fixture.write(
        "rdma.json",
        RdmaConfigs.file(RdmaConfigs.pool("a", 2, "ens24np0"))
            .replaceFirst("\\{", "{\"periodicUpdateInterval\": 0,"));
    fixture.start();
    fixture.host.function("0000:3b:00.0").plug();
    fixture.settle();
    fixture.host.function("0000:3b:00.0").unplug();
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
  }

  private List<String> nodes() throws IOException {
    return fixture.pool(A).allocate(List.of("0")).devices().stream()
        .map(node -> node.hostPath().substring("/dev/infiniband/".length()))
        .toList();
  }

  private void start(Object... pools) {
    fixture.write("rdma.json", RdmaConfigs.file(pools));
    fixture.start();
  }

  private void startWith(int interval, Object pool) {
    fixture.write(
        "rdma.json",
        Json.compact(
            Json.object()
                .with("periodicUpdateInterval", interval)
                .with("configList", List.of(pool))));
    fixture.start();
  }

  private List<PortState> ports(String resource) {
    return fixture.pool(resource).attached(PortState.class);
  }
}
