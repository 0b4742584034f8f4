package dev.holdfast.plugin.family;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.Pool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The invariant: the shortfall of an empty pool says what the node has, and what is wrong. */
class EmptyPoolTest {
  @TempDir Path root;
  private InventoryFixture fixture;

  @BeforeEach
  void prepare() {
    fixture = new InventoryFixture(root);
    fixture.host.function("0000:d9:00.0", "8086", "0d90", "vfio-pci", 0).pciClass("120000");
    fixture.host.function("0000:da:00.0", "14e4", "1750", "", 0);
    fixture.host.usb("1-1", "1d6b", "0002", 1);
    fixture.host.usb("1-2", "1a86", "7523", 4).serial("A1");
    fixture.host.node("/dev/ttyACM0");
    fixture.host.directory("/sys/class/net/vlan7");
    fixture.host.write(fixture.host.function("0000:5e:00.0").path() + "/sriov_totalvfs", 8);
    IntStream.range(0, 20).forEach(i -> fixture.host.node("/dev/loop" + i));
  }

  @AfterEach
  void stop() {
    fixture.close();
  }

  private Pool poolOf(String family, String pool) {
    fixture.write(
        "a.yaml",
        switch (family) {
          case "sriov" -> "resourceList: [{resourceName: a, " + pool + "}]";
          case "rdma" -> "configList: [{resourceName: a, rdmaHcaMax: 1, " + pool + "}]";
          case "cpu" -> "pools: {" + pool + "}";
          default -> "devices: [{name: aa, groups: [{" + pool + "}]}]";
        });
    fixture.start();
    assertThat(fixture.snapshot.pools()).as("%s", fixture.problems()).hasSize(1);
    return fixture.snapshot.pools().getFirst();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          sriov   | selectors: {pfNames: [ens25np0]}                        | 0000:5e:00.0 (ens25np0) | it has no VFs; create them
          sriov   | selectors: {rootDevices: ['0000:5e:00.0']}              | 0000:5e:00.0            | it has no VFs; create them
          sriov   | selectors: {rootDevices: ['0000:86:00.0']}              | 0000:86:00.0            | select it with pciAddresses
          sriov   | selectors: {pfNames: ['ens1f0#8-9']}                    | VF 0 of 0000:d8:00.0    | its number is not among
          sriov   | selectors: {pfNames: [ens1f1]}                          | the node has ens1f0     | pfNames matches nothing: wanted "ens1f1"
          sriov   | selectors: {pciAddresses: ['0000:d8:11.3']}             | the node has 0000:d8:01.3 | pciAddresses matches nothing
          sriov   | selectors: {devices: ['159b']}                          | 0000:d8:00.0 (ens1f0)   | it has VFs, and only those
          sriov   | selectors: {vendors: ['14e4'], drivers: [bnxt_en]}      | 0000:da:00.0            | no driver is bound
          sriov   | selectors: {devices: ['0d90']}                          | 0000:d9:00.0            | set deviceType to accelerator
          sriov   | selectors: {devices: ['0d90'], drivers: [igb_uio]}      | 0000:d9:00.0            | set deviceType to accelerator
          sriov   | selectors: {drivers: [iavf], isRdma: true}              | 0000:d8:01.0            | which have no RDMA device
          sriov   | selectors: [{vendors: [aaaa], devices: [bbbb]}, {drivers: [iavf], devices: ['1888']}] | 0000:d8:01.0 | which have 1889
          sriov   | deviceType: accelerator, selectors: {devices: ['1889']} | 0000:d8:01.0            | set deviceType to netDevice
          sriov   | deviceType: auxNetDevice, selectors: {auxTypes: [sf], pfNames: [ens30np0]} | 0000:86:00.0 | it has no subfunctions
          rdma    | selectors: {ifNames: [ens30np1]}                        | the node has ens30np0   | ifNames matches nothing: wanted "ens30np1"
          rdma    | selectors: {ifNames: [ens31np0], linkTypes: [ether], deviceIDs: ['101b'], vendors: [15b3]} | 0000:af:00.0 | which has infiniband
          rdma    | selectors: {ifNames: [vlan7]}                           | the interface "vlan7"   | belongs to no PCI function
          rdma    | selectors: {ifNames: [mlx5_1]}                          | ens25np0                | is the RDMA device of
          rdma    | selectors: {ifNames: [ens1f0]}                          | 0000:d8:00.0            | it has no RDMA device
          generic | paths: [{path: /dev/ttyUSB*}]                           | the node has ttyACM0    | in "/dev", wanted "ttyUSB*"
          generic | paths: [{path: /dev/zero}, {path: /dev/vfoi/vfio}]      | the node has vfio       | in "/dev", wanted "vfoi"
          generic | usb: [{vendor: 1a86, product: '7522'}]                  | 1a86:7523               | wanted "1a86:7522"
          generic | usb: [{vendor: 1a86, product: '7523', serial: A2}]      | 1a86:7523 A1            | wanted "1a86:7523 A2"
          cpu     | exclusive: {cpus: 16-17}                                | CPUs 0-15 online        | offline or absent
          cpu     | shared: {}                                              | CPUs 0-15 online        | it lists no cpus
          """)
  void aReasonHasTheHardwareAndTheObstacle(
      String family, String config, String device, String obstacle) {
    Pool pool = poolOf(family, config);
    assertThat(pool.devices().healthyCount()).isZero();
    assertThat(pool.explanation())
        .anySatisfy(line -> {
          assertThat(line).contains(device, obstacle);
          assertThat(pool.shortfall()).as("what an event quotes").contains(line);
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sriov | selectors: {pfNames: [ib0]} | selectors: {linkTypes: [infiniband], devices: ['1018']}
          rdma  | selectors: {ifNames: [ib0]} | selectors: {linkTypes: [infiniband], deviceIDs: ['1018']}
          """)
  void anInfiniBandPortWithoutAnInterfaceIsKnownByItsLinkLayer(
      String family, String byName, String byType) {
    fixture.host.function("0000:0c:00.0", "15b3", "1017", "mlx5_core", 0).pciClass("020700").rdma();
    fixture
        .host
        .function("0000:0c:00.1", "15b3", "1018", "mlx5_core", 0)
        .pciClass("020700")
        .rdma()
        .virtualOf("0000:0c:00.0", 0);
    assertThat(poolOf(family, byName).shortfall())
        .startsWith("left 0000:0c:00.0")
        .contains("ib_ipoib");
    assertThat(poolOf(family, byType).devices().healthyCount()).isOne();
  }

  @Test
  void anySelectorsThatMatchNothingGetAReason() {
    List<String> shared =
        List.of(
            "vendors: [15b3]",
            "vendors: ['8086']",
            "vendors: [abcd]",
            "drivers: [ice]",
            "drivers: [vfio-pci]",
            "drivers: [nvme]",
            "linkTypes: [infiniband]");
    List<String> sriov =
        List.of(
            "pfNames: [ens1f0]",
            "pfNames: ['ens24np0#9']",
            "pfNames: [x]",
            "devices: ['101b']",
            "devices: ['0d90']",
            "isRdma: true",
            "pKeys: ['0x1']",
            "pciAddresses: ['0000:3b:00.0']",
            "vdpaType: vhost");
    List<String> rdma = List.of("ifNames: [ens1f0]", "ifNames: [x]", "deviceIDs: ['101c']");
    int empty = 0;
    for (int seed = 0; seed < 150; seed++) {
      Random random = new Random(seed);
      boolean isRdma = seed % 3 == 0;
      List<String> keys = new ArrayList<>(shared);
      keys.addAll(isRdma ? rdma : sriov);
      Collections.shuffle(keys, random);
      List<String> chosen = keys.subList(0, 1 + random.nextInt(3));
      if (chosen.containsAll(List.of("isRdma: true", "vdpaType: vhost"))) {
        continue;
      }
      String type = isRdma || random.nextInt(4) > 0 ? "" : "deviceType: accelerator, ";
      Pool pool =
          poolOf(
              isRdma ? "rdma" : "sriov", type + "selectors: {" + String.join(", ", chosen) + "}");
      if (pool.devices().size() == 0) {
        empty++;
        assertThat(pool.shortfall())
            .as("%s%s", type, chosen)
            .containsPattern(
                "^(left 0000:[^;]*: \\w|\\w+ matches [\\w ]+: wanted .+; the node has \\w)");
      }
    }
    assertThat(empty).isGreaterThan(60);
  }
}
