package dev.holdfast.plugin.family;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.model.Pool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The invariant: an empty pool names the device that came nearest, and what kept it out. */
class NearestMissTest {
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
          sriov   | selectors: {pfNames: [ens25np0]}                        | 0000:5e:00.0 (ens25np0) | it has no VFs
          sriov   | selectors: {rootDevices: ['0000:5e:00.0']}              | 0000:5e:00.0            | it has no VFs
          sriov   | selectors: {pfNames: ['ens1f0#8-9']}                    | VF 0 of 0000:d8:00.0    | its number is not among
          sriov   | selectors: {pfNames: [ens1f1]}                          | VF 0 of 0000:d8:00.0    | wants "ens1f1" and it has "ens1f0"
          sriov   | selectors: {devices: ['159b']}                          | 0000:d8:00.0 (ens1f0)   | it has VFs, and only those
          sriov   | selectors: {vendors: ['14e4'], drivers: [bnxt_en]}      | 0000:da:00.0            | no driver is bound
          sriov   | selectors: {devices: ['0d90']}                          | 0000:d9:00.0            | set deviceType to accelerator
          sriov   | selectors: {drivers: [iavf], isRdma: true}              | 0000:d8:01.0            | it has no RDMA device
          sriov   | selectors: [{vendors: [aaaa], devices: [bbbb]}, {drivers: [iavf], devices: ['1888']}] | 0000:d8:01.0 | wants "1888" and it has "1889"
          sriov   | deviceType: accelerator, selectors: {devices: ['1889']} | 0000:d8:01.0            | set deviceType to netDevice
          sriov   | deviceType: auxNetDevice, selectors: {auxTypes: [sf], pfNames: [ens30np0]} | 0000:86:00.0 | it has no subfunctions
          rdma    | selectors: {ifNames: [ens30np1]}                        | 0000:86:00.0            | wants "ens30np1" and it has "ens30np0"
          rdma    | selectors: {ifNames: [ens31np0], linkTypes: [ether], deviceIDs: ['101b'], vendors: [15b3]} | ens3 | and it has
          rdma    | selectors: {ifNames: [vlan7]}                           | the interface "vlan7"   | belongs to no PCI function
          rdma    | selectors: {ifNames: [ens1f0]}                          | 0000:d8:00.0            | it has no RDMA device
          generic | paths: [{path: /dev/ttyUSB*}]                           | "/dev/ttyACM0"          | does not match "ttyUSB*"
          generic | paths: [{path: /dev/zero}, {path: /dev/vfoi/vfio}]      | "/dev/vfio"             | does not match "vfoi"
          generic | usb: [{vendor: 1a86, product: '7522'}]                  | 1a86:7523               | product wants "7522"
          generic | usb: [{vendor: 1a86, product: '7523', serial: A2}]      | 1a86:7523               | wants "A2" and it has "A1"
          cpu     | exclusive: {cpus: 16-17}                                | CPUs 0-15 online        | offline or absent
          cpu     | shared: {}                                              | CPUs 0-15 online        | it lists no cpus
          """)
  void theFirstReasonHasTheDeviceAndTheObstacle(
      String family, String config, String device, String obstacle) {
    Pool pool = poolOf(family, config);
    assertThat(pool.devices().healthyCount()).isZero();
    assertThat(pool.explanation().stream().filter(pool.shortfall()::startsWith))
        .singleElement()
        .asString()
        .contains(device, obstacle);
  }

  @Test
  void anySelectorsThatMatchNothingNameADevice() {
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
            .containsPattern("^(the nearest is|left) 0000:[^;]*: \\w");
      }
    }
    assertThat(empty).isGreaterThan(60);
  }
}
