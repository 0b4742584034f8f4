package dev.holdfast.plugin.family.sriov;

import static dev.holdfast.plugin.family.sriov.Configs.POOL;
import static dev.holdfast.plugin.family.sriov.Configs.file;
import static dev.holdfast.plugin.family.sriov.Configs.pool;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakePciFunction;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What pools do while the hardware, the pods and the config change. */
class ChangesTest {
  private static final String OTHER = "intel.com/q";
  private static final String KERNEL_VF = "0000:d8:01.0";
  private static final String VFIO_VF = "0000:d8:01.2";

  @TempDir Path root;
  @AutoClose private InventoryFixture fixture;

  @BeforeEach
  void createNode() {
    fixture = new InventoryFixture(root);
    Configs.defaultRoute(fixture.host, "tun0");
  }

  @Test
  void vfsCreatedAfterStartAppearAndOnlyThenIsThePoolRegistered() {
    start(pool("p", "{'pfNames':['ens25np0']}"));
    assertThat(fixture.snapshot.published().getFirst().dormant()).isTrue();
    List<String> vfs =
        Configs.addVfs(fixture.host, "0000:5e:00.0", 0x5f, 8, "15b3", "101c", "mlx5_core");
    fixture.settle();
    assertThat(fixture.healthy(POOL)).isEqualTo(vfs);
    assertThat(fixture.snapshot.published().getFirst().dormant()).isFalse();
  }

  @Test
  void aReboundVfChangesPoolWithinFiveSeconds() {
    start(pool("p", "{'drivers':['iavf']}"), pool("q", "{'drivers':['vfio-pci']}"));
    fixture.host.function(KERNEL_VF).bind("vfio-pci");
    fixture.settle();
    assertThat(fixture.pool(POOL).devices().list()).map(Device::id).containsExactly("0000:d8:01.1");
    assertThat(fixture.healthy(OTHER)).contains(KERNEL_VF);
  }

  @Test
  void aVfThatIsStillBeingConfiguredIsNeverOfferedUnderItsFirstDriver() {
    start(
        pool("p", "{'pfNames':['ens25np0'],'drivers':['mlx5_core']}"),
        pool("q", "{'pfNames':['ens25np0'],'drivers':['vfio-pci']}"));
    fixture.kubeletAnswers = false;
    List<String> vfs =
        Configs.addVfs(fixture.host, "0000:5e:00.0", 0x5f, 1, "15b3", "101c", "mlx5_core");
    fixture.pass(Duration.ofSeconds(3));
    assertThat(fixture.pool(POOL).devices().list()).isEmpty();
    assertThat(fixture.pool(POOL).shortfall()).contains("not settled");
    fixture.host.function(vfs.getFirst()).bind("vfio-pci");
    fixture.settle();
    assertThat(fixture.pool(POOL).devices().list()).isEmpty();
    assertThat(fixture.healthy(OTHER)).isEqualTo(vfs);
  }

  @Test
  void aRenumberedVfioGroupIsFoundAtAllocate() throws IOException {
    start(pool("p", "{'drivers':['vfio-pci']}"));
    fixture.host.function(VFIO_VF).iommuGroup(99).bind("vfio-pci");
    assertThat(fixture.pool(POOL).allocate(List.of(VFIO_VF)).devices())
        .map(ContainerAllocation.DeviceNode::hostPath)
        .containsExactly("/dev/vfio/vfio", "/dev/vfio/99");
  }

  @Test
  void aVfReboundSinceTheScanIsRefused() {
    start(pool("p", "{'drivers':['vfio-pci']}"));
    fixture.host.function(VFIO_VF).bind("iavf");
    assertThatThrownBy(() -> fixture.pool(POOL).allocate(List.of(VFIO_VF)))
        .hasMessageContaining("unbound from vfio-pci");
  }

  @Test
  void aRenamedPfKeepsItsVfsAlsoAcrossARestart() {
    start(pool("p", "{'pfNames':['ens1f0#0-2']}"));
    fixture.host.function("0000:d8:00.0").rename("ens1f0", "ens1f0np0");
    fixture.scan();
    assertThat(fixture.healthy(POOL)).hasSize(3);
    fixture.start();
    assertThat(fixture.healthy(POOL)).hasSize(3);
    assertThat(fixture.problems()).singleElement().asString().contains("\"ens1f0\"", "ens1f0np0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'linkTypes':['infiniband']}",
        "{'pKeys':['0xffff'],'isRdma':true}",
        "{'rootDevices':['0000:3b:00.0'],'isRdma':true}"
      })
  void devicesInsidePodsStayHealthyAlsoAcrossARestart(String selectors) {
    start(pool("p", selectors, "'linkHealth':true"));
    List<String> ids = fixture.healthy(POOL);
    assertThat(ids).isNotEmpty();
    for (String id : ids) {
      Stream.of("net", "infiniband", "infiniband_verbs", "infiniband_mad")
          .forEach(
              directory -> fixture.host.remove(fixture.host.function(id).path() + "/" + directory));
    }
    fixture.scan();
    assertThat(fixture.healthy(POOL)).isEqualTo(ids);
    fixture.settle();
    assertThat(fixture.healthy(POOL)).isEqualTo(ids);
    fixture.start();
    assertThat(fixture.healthy(POOL)).isEqualTo(ids);
  }

  @Test
  void rdmaVfsThatPodsTookUnderTheReplacedPluginAreCounted() {
    String first = fixture.host.function("0000:3b:00.1").path();
    String second = fixture.host.function("0000:3b:00.2").path();
    Stream.of(
            first + "/net",
            first + "/infiniband",
            second + "/net",
            second + "/infiniband",
            second + "/infiniband_verbs")
        .forEach(fixture.host::remove);
    fixture.host.directory(second + "/mlx5_core.rdma.5");
    start(pool("p", "{'devices':['101c','1889'],'isRdma':true}"));
    assertThat(fixture.healthy(POOL))
        .containsExactly("0000:3b:00.1", "0000:3b:00.2", "0000:3b:00.3", "0000:3b:00.4");
  }

  @Test
  void aVfThatLosesRdmaOnTheHostTurnsUnhealthy() {
    start(pool("p", "{'devices':['101c'],'isRdma':true}"));
    String first = fixture.host.function("0000:3b:00.1").path();
    fixture.host.remove(first + "/infiniband");
    fixture.host.remove(first + "/infiniband_verbs");
    fixture.host.function("0000:3b:00.2").bind("vfio-pci");
    fixture.settle();
    assertThat(fixture.unhealthy(POOL)).containsExactly("0000:3b:00.1", "0000:3b:00.2");
  }

  @Test
  void vfioDevicesInUseAreAdvertisedAfterACrash() {
    start(pool("p", "{'drivers':['vfio-pci']}"));
    fixture.hold("default/vm", POOL, VFIO_VF);
    fixture.start();
    assertThat(fixture.healthy(POOL)).containsExactly(VFIO_VF, "0000:d8:01.3");
  }

  @Test
  void aLostCarrierCountsOnlyWhereAskedForAndOnlyIfItLasts() {
    start(
        pool("p", "{'drivers':['iavf']}", "'linkHealth':true"),
        pool("q", "{'drivers':['vfio-pci']}"));
    FakePciFunction pf = fixture.host.function("0000:d8:00.0");
    pf.carrier("ens1f0", false);
    fixture.pass(Duration.ofSeconds(3));
    assertThat(fixture.healthy(POOL)).hasSize(2);
    fixture.settle();
    assertThat(fixture.unhealthy(POOL)).hasSize(2);
    assertThat(fixture.pool(POOL).shortfall()).contains("ens1f0", "is down");
    assertThat(fixture.healthy(OTHER)).hasSize(2);
    pf.carrier("ens1f0", true);
    fixture.pass(Duration.ofSeconds(6));
    assertThat(fixture.healthy(POOL)).hasSize(2);
  }

  @Test
  void aRemovedFunctionIsUnhealthyUntilItIsBack() {
    start(pool("p", "{'drivers':['iavf']}"));
    fixture.host.function(KERNEL_VF).unplug();
    fixture.settle();
    assertThat(fixture.unhealthy(POOL)).containsExactly(KERNEL_VF);
    fixture.host.function(KERNEL_VF).plug();
    fixture.scan();
    assertThat(fixture.unhealthy(POOL)).containsExactly(KERNEL_VF);
    fixture.settle();
    assertThat(fixture.healthy(POOL)).hasSize(2);
  }

  @Test
  void aHeldVfThatMovesToAnotherPoolIsWithheldUntilItIsKnownToBeFree() {
    start(pool("p", "{'pfNames':['ens1f0#0-1']}"), pool("q", "{'pfNames':['ens1f0#2']}"));
    fixture.hold("default/web", POOL, KERNEL_VF);
    fixture.write(
        "sriov.json",
        file(pool("p", "{'pfNames':['ens1f0#3']}"), pool("q", "{'pfNames':['ens1f0#0-2']}")));
    fixture.pass(Duration.ofSeconds(10));
    assertThat(fixture.healthy(OTHER)).containsExactly("0000:d8:01.1", VFIO_VF);
    assertThat(fixture.pool(OTHER).shortfall()).contains(KERNEL_VF, "default/web");

    fixture.start();
    assertThat(fixture.healthy(OTHER)).containsExactly("0000:d8:01.1", VFIO_VF);
    fixture.holdings.clear();
    fixture.kubeletAnswers = false;
    fixture.settle();
    assertThat(fixture.healthy(OTHER)).doesNotContain(KERNEL_VF);
    assertThat(fixture.pool(OTHER).shortfall()).contains("the kubelet's checkpoint cannot be read");

    fixture.kubeletAnswers = true;
    fixture.settle();
    assertThat(fixture.healthy(OTHER)).contains(KERNEL_VF);
    assertThat(fixture.pool(OTHER).shortfall()).isEmpty();
  }

  @Test
  void aPoolsFingerprintFollowsThePoolsBeforeItAndNotThoseAfter() {
    start(pool("a", "{'drivers':['iavf']}"), pool("b", "{'devices':['101c']}"), pool("c", "{}"));
    List<PublishedPool> before = fixture.snapshot.published();
    start(pool("a", "{'drivers':['iavf']}"), pool("b", "{'devices':['101b']}"), pool("c", "{}"));
    assertThat(fixture.snapshot.published().getFirst().fingerprint())
        .isEqualTo(before.getFirst().fingerprint());
    assertThat(fixture.snapshot.published().getLast().fingerprint())
        .isNotEqualTo(before.getLast().fingerprint());
  }

  @ParameterizedTest
  @ValueSource(strings = {"carrier", "type"})
  void aPfWhoseLinkCannotBeReadStillServesItsVfs(String attribute) {
    fixture.host.block(fixture.host.function("0000:3b:00.0").path() + "/net/ens24np0/" + attribute);
    start(pool("p", "{'pfNames':['ens24np0']}"));
    assertThat(fixture.healthy(POOL)).hasSize(4);
    assertThat(fixture.pool(POOL).attached(PortState.class))
        .singleElement()
        .matches(port -> !port.isDown());
    assertThat(fixture.problems()).singleElement().asString().contains("the read blocks");
  }

  @Test
  void attributesThatNoSelectorNeedsAreNeverOpened() throws IOException {
    fixture.host.block(fixture.host.function("0000:3b:00.0").path() + "/sriov_numvfs");
    Stream.of("net/ens24v0/carrier", "net/ens24v0/type")
        .forEach(
            name -> fixture.host.block(fixture.host.function("0000:3b:00.1").path() + "/" + name));
    fixture.host.block("/sys/class/infiniband_verbs/uverbs4/ibdev");
    start(pool("p", "{'pfNames':['ens24np0'],'isRdma':true}"));
    assertThat(fixture.problems()).isEmpty();
    assertThat(fixture.pool(POOL).allocate(List.of("0000:3b:00.1")).devices())
        .map(ContainerAllocation.DeviceNode::hostPath)
        .contains("/dev/infiniband/uverbs4");
  }

  @Test
  void fortyPoolsShareOutOverAThousandVfsAndExplainThemselvesBriefly() {
    List<String> pools = new ArrayList<>();
    for (int port = 0; port < 10; port++) {
      String pf = FakeHost.address(0x10 + 2 * port, 0);
      fixture.host.function(pf, "8086", "159b", "ice", 0).ethernet("big" + port);
      Configs.addVfs(fixture.host, pf, 0x11 + 2 * port, 128, "8086", "1889", "iavf");
      for (int first = 0; first < 128; first += 32) {
        pools.add(
            pool(
                "p" + pools.size(),
                "{'drivers':['iavf'],'pfNames':['big"
                    + port
                    + "#"
                    + first
                    + "-"
                    + (first + 31)
                    + "']}"));
      }
    }
    start(pools.toArray(String[]::new));
    assertThat(fixture.snapshot.pools())
        .hasSize(40)
        .allSatisfy(found -> {
          assertThat(found.devices().healthyCount()).isEqualTo(32);
          assertThat(found.explanation()).hasSizeLessThan(70);
        });
    assertThat(fixture.problems()).isEmpty();
  }

  private void start(String... pools) {
    fixture.write("sriov.json", file(pools));
    fixture.start();
  }
}
