package dev.holdfast.plugin.family.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.family.Machines;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Trees;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code check} makes of RDMA files and hosts. */
class RdmaConfigTest {
  @TempDir Path root;

  @Test
  void aUsersFourPortsGiveFourPoolsWithAndWithoutIssm() {
    Checked checked =
        Checked.run(
            Samples.path("user-configs/rdma-98.json"),
            FakeHost.standard(root, 4).root(),
            "--allocate",
            "rdma/hca_shared_devices_b=999");
    assertThat(checked.resources())
        .hasSize(4)
        .allSatisfy(
            name -> assertThat(checked.ids(name)).hasSize(1000).startsWith("0").endsWith("999"));
    assertThat(checked.answeredNodes())
        .containsExactly(
            "/dev/infiniband/umad1", "/dev/infiniband/uverbs1", "/dev/infiniband/rdma_cm");
    assertThat(checked.warnings()).isEmpty();
    assertThat(checked.status()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 8})
  void theCountIsRdmaHcaMaxAndTheAdaptersAreCountedApart(int adapters) {
    FakeHost host = new FakeHost(root);
    host.node("/dev/infiniband/rdma_cm");
    host.function("0000:01:00.0", "8086", "1521", "igb", 0).ethernet("eno1");
    IntStream.range(0, adapters)
        .forEach(i ->
            host.function(FakeHost.address(0x10 + i, 0), "15b3", "101b", "mlx5_core", 0)
                .infiniband("ib" + i)
                .rdma());
    Checked checked = Checked.run(Samples.path("user-configs/rdma-44.configmap.yaml"), root);
    assertThat(checked.ids("rdma/ib_any")).hasSize(adapters == 0 ? 0 : 8);
    assertThat(checked.resource("rdma/ib_any").get("adapters").number()).isEqualTo(adapters);
    assertThat(checked.json().get("problems").items()).isEmpty();
  }

  @Test
  void anEmptyPoolShowsEachWrongSelectorBesideWhatTheNodeHas() {
    FakeHost host = new FakeHost(root);
    host.node("/dev/infiniband/rdma_cm");
    host.function("0000:1c:00.0", "8086", "159b", "ice", 0).ethernet("enp28s0f0").rdma();
    Checked checked = Checked.run(Samples.path("user-configs/rdma-113.configmap.yaml"), root);
    assertThat(checked.status()).isZero();
    assertThat(checked.ids("rdma/e810_rdma")).isEmpty();
    assertThat(checked.explanation("rdma/e810_rdma"))
        .contains(
            "deviceIDs matches nothing: wanted \"1c00\", \"c400\", \"9a00\"; the node has 159b",
            "drivers matches nothing: wanted \"irdma\"; the node has ice",
            "linkTypes matches nothing: wanted \"ethernet\"; the node has ether",
            "vendors matches: wanted \"8086\"");
    String corrected =
        Samples.text("user-configs/rdma-113.configmap.yaml")
            .replace("1c00", "159b")
            .replace("irdma", "ice")
            .replace("ethernet", "ether");
    assertThat(Checked.text(host, "map.yaml", corrected).ids("rdma/e810_rdma")).hasSize(1000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          "rdmaHcaMax": "10", "devices": ["a"]                    | configList[1].rdmaHcaMax: found the text "10"
          "rdmaHcaMax": 1e3, "devices": ["a"]                     | found the number 1e3; write a whole number
          "rdmaHcaMax": -1, "devices": ["a"]                      | found the number -1
          "rdmaHcaMax": 300000, "devices": ["a"]                  | limit of 4 MiB; use at most 205019
          "devices": "a"                                          | devices: found the text "a"; write a list
          "selectors": [{}]                                       | selectors: found a list
          "selectors": {"vendors": []}                            | selects nothing
          "selectors": {"ifNames": ["a"]}, "devices": ["a"]       | has both devices and selectors
          "selectors": {"vendors": ["15b3"], "ifname": ["a"]}     | the nearest known key is ifNames
          "selectors": {"vendors": ["15b3"], "devices": ["a"]}    | is not a selector; write ifNames
          "devices": ["a"], "resourceName": "a-b"                 | found "a-b"; use only letters, digits and underscores
          "devices": ["a"], "resourcePrefix": "example_prefix"    | not a valid resource domain
          "devices": ["a"], "resourceName": "good", "resourcePrefix": "x.y" | "good" is already used at c.json:1:
          """)
  void aBadPoolIsRejectedWithItsPlaceAndTheOthersServe(String keys, String message) {
    Checked checked =
        Checked.text(
            FakeHost.standard(root, 0),
            "c.json",
            """
            {"configList": [{"resourceName": "good", "rdmaHcaMax": 1, "devices": ["ens24np0"]},
              {"resourceName": "bad", %s}]}\
            """
                .formatted(keys));
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .startsWith("c.json:2:")
        .contains(message);
    assertThat(checked.resources()).containsExactly("rdma/good");
    assertThat(checked.status()).isEqualTo(1);
  }

  @Test
  void keysInAnyCaseNullsAndHexPrefixesMeanTheSame() {
    Checked checked =
        Checked.text(
            FakeHost.standard(root, 0),
            "c.json",
            """
            {"CONFIGLIST": [{"ResourceName": "a", "resourcePrefix": "", "RDMAHCAMAX": 2, "devices": null,
              "Selectors": {"Vendors": ["0x15B3"], "linktypes": ["infiniband"]}}]}\
            """);
    assertThat(checked.ids("rdma/a")).containsExactly("0", "1");
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("\"0x15B3\" is read as \"15b3\"");
  }

  @Test
  void everyPortOfAnAdapterGetsItsNodes() {
    assertThat(allocateOnTwoPorts(FakeHost.standard(root, 0)).answeredNodes())
        .map(node -> node.substring("/dev/infiniband/".length()))
        .containsExactly("issm3", "umad17", "umad3", "uverbs3", "rdma_cm");
  }

  @Test
  void anUnreadableFunctionHarmsNoOther() {
    FakeHost host = FakeHost.standard(root, 0);
    host.write("/sys/bus/pci/devices/0000:00:01.0/modalias", "garbage");
    Checked checked = allocateOnTwoPorts(host);
    assertThat(checked.answeredNodes()).hasSize(5);
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("cannot read the PCI function 0000:00:01.0");
  }

  @Test
  void aSoftwareDeviceIsSelectedByItsInterfaceAndByNothingElse() {
    Trees.unpack(Samples.path("captures/igb-4vf-vfio-rxe.tar.gz"), root);
    FakeHost host = new FakeHost(root);
    host.node("/dev/infiniband/rdma_cm");
    Checked checked =
        Checked.text(
            host,
            "c.json",
            RdmaConfigs.file(
                RdmaConfigs.pool("soft", 2, "ens1"),
                Json.object()
                    .with("resourceName", "broad")
                    .with("rdmaHcaMax", 2)
                    .with("selectors", Map.of("linkTypes", List.of("ether")))),
            "--allocate",
            "rdma/soft=0");
    assertThat(checked.answeredNodes())
        .contains("/dev/infiniband/uverbs0")
        .doesNotContain("/dev/infiniband/uverbs1");
    assertThat(checked.resource("rdma/soft").get("adapters").number()).isEqualTo(1);
    assertThat(checked.ids("rdma/broad")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "GENERATED, ib-connectx3-2socket, 0000:82:00.0 (ib0",
    "PUBLISHED, ib-connectx3-2socket, 0000:82:00.0 (ib0",
    "GENERATED, ib-qlogic-4socket, 0000:43:00.0 (ib0",
    "PUBLISHED, ib-qlogic-4socket, 0000:43:00.0 (ib0"
  })
  void findsTheAdapterOfAnInfiniBandMachine(Machines machines, String machine, String adapter) {
    machines.install(machine, root);
    new FakeHost(root).node("/dev/infiniband/rdma_cm");
    Checked checked =
        Checked.run(
            Samples.path("user-configs/rdma-44.configmap.yaml"),
            root,
            "--allocate",
            "rdma/ib_any=7");
    assertThat(checked.explanation("rdma/ib_any")).contains("took " + adapter);
    assertThat(checked.answeredNodes())
        .containsExactly(
            "/dev/infiniband/issm0",
            "/dev/infiniband/umad0",
            "/dev/infiniband/uverbs0",
            "/dev/infiniband/rdma_cm");
  }

  @ParameterizedTest
  @EnumSource(Machines.class)
  void aMachineWhoseRdmaDriverHasNotLoadedSaysSo(Machines machines) {
    machines.install("connectx4-no-rdma-class-2socket-smt", root);
    Checked checked =
        Checked.text(
            new FakeHost(root),
            "c.json",
            RdmaConfigs.file(
                Json.object()
                    .with("resourceName", "a")
                    .with("rdmaHcaMax", 1)
                    .with("selectors", Map.of("deviceIDs", List.of("1013")))));
    assertThat(checked.ids("rdma/a")).isEmpty();
    assertThat(
            checked
                .explanation("rdma/a")
                .lines()
                .filter(line -> line.contains("load its RDMA driver")))
        .hasSize(2);
  }

  private static Checked allocateOnTwoPorts(FakeHost host) {
    String adapter = host.function("0000:af:00.0").pciClass("0c0600").path();
    host.write(adapter + "/infiniband_mad/umad17/ibdev", "mlx5_3");
    String config = RdmaConfigs.file(RdmaConfigs.pool("a", 1, "ens31np0"));
    return Checked.text(host, "c.json", config, "--allocate", "rdma/a=0");
  }
}
