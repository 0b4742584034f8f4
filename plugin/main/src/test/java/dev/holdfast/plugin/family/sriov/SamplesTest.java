package dev.holdfast.plugin.family.sriov;

import static dev.holdfast.plugin.family.sriov.Configs.POOL;
import static dev.holdfast.plugin.family.sriov.Configs.addVfs;
import static dev.holdfast.plugin.family.sriov.Configs.check;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.family.Machines;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Users' files, the replaced plugin's examples, and the sysfs of real kernels and machines. */
class SamplesTest {
  private static final List<String> INVALID =
      List.of(
          "readme-config.invalid.json",
          "docs/dpdk/configMap-virt.yaml",
          "docs/vdpa/configMap.yaml");

  @TempDir Path root;
  private FakeHost host;

  @BeforeEach
  void createHost() {
    host = new FakeHost(root);
    Configs.defaultRoute(host, "tun0");
  }

  @Test
  void oldFormatRootDevicesGetAWarningAndEachPoolItsOwnVfs() {
    host.function("0000:06:00.0", "15b3", "1015", "mlx5_core", 0).ethernet("ens4f0");
    host.function("0000:06:00.1", "15b3", "1015", "mlx5_core", 0).ethernet("ens4f1");
    List<String> first = addVfs(host, "0000:06:00.0", 7, 32, "15b3", "1016", "mlx5_core");
    List<String> second = addVfs(host, "0000:06:00.1", 8, 32, "15b3", "1016", "mlx5_core");
    Checked checked = user("sriov-181.json");
    assertThat(checked.ids("intel.com/sriov_ens4f0")).isEqualTo(first);
    assertThat(checked.ids("intel.com/sriov_ens4f1")).isEqualTo(second);
    assertThat(checked.warnings())
        .hasSize(2)
        .allMatch(text -> text.contains("rootDevices: is obsolete"));
  }

  @Test
  void passedThroughVfsGiveOnlyTheRequestedDeviceAndItsGroup() {
    for (String slot : List.of("10", "11", "13", "14", "19", "1a", "1b", "1c")) {
      host.function("0000:00:" + slot + ".0", "8086", "154c", "vfio-pci", -1);
    }
    Checked checked = user("sriov-369.configmap.yaml", "--allocate", "intel.com/eno6=0000:00:1a.0");
    assertThat(checked.ids("intel.com/eno5")).hasSize(4);
    assertThat(checked.ids("intel.com/eno6")).hasSize(4);
    assertThat(checked.warnings())
        .hasSize(2)
        .allMatch(text -> text.contains("sriovMode: is obsolete"));
    assertThat(checked.answeredNodes()).containsExactly("/dev/vfio/vfio", "/dev/vfio/15");
    assertThat(checked.json().get("answer", "envs", "PCIDEVICE_INTEL_COM_ENO6").text())
        .isEqualTo("0000:00:1a.0");
  }

  @Test
  void wrongPfNamesAndAWrongDriverEachGetTheirReason() {
    host.function("0000:1a:00.0", "8086", "37d2", "i40e", 0).ethernet("eno4");
    host.function("0000:3b:00.0", "15b3", "1017", "mlx5_core", 0).ethernet("ens2").rdma();
    host.function("0000:3b:00.2", "15b3", "1018", "mlx5_core", 0)
        .ethernet("ens2v0")
        .rdma()
        .virtualOf("0000:3b:00.0", 0);
    assertThat(user("sriov-386.json").ids("intel.com/x722_kernel")).isEmpty();
    List<String> vfs = addVfs(host, "0000:1a:00.0", 0x1b, 3, "8086", "37cd", "iavf");
    host.function(vfs.getLast()).bind("vfio-pci");
    Checked checked = user("sriov-386.json");
    assertThat(checked.ids("intel.com/x722_kernel")).isEqualTo(vfs.subList(0, 2));
    assertThat(checked.ids("intel.com/x722_dpdk")).isEmpty();
    assertThat(checked.explanation("intel.com/x722_dpdk"))
        .containsPattern("pfNames matches nothing.*the node has eno4");
    assertThat(checked.ids("intel.com/cx5_rdma")).isEmpty();
    assertThat(checked.explanation("intel.com/cx5_rdma"))
        .containsPattern("drivers matches nothing.*mlx5_core");
  }

  @Test
  void theOperatorsOutputIsAcceptedInSilence() {
    host.function("0000:17:00.0", "15b3", "101d", "mlx5_core", 0).ethernet("ens8f0np0");
    host.function("0000:17:00.1", "15b3", "101d", "mlx5_core", 0).ethernet("ens8f1np1");
    List<String> first = addVfs(host, "0000:17:00.0", 0x18, 122, "15b3", "101e", "mlx5_core");
    List<String> second = addVfs(host, "0000:17:00.1", 0x19, 122, "15b3", "101e", "mlx5_core");
    Checked checked = user("openshift-sriov-operator-727.json");
    assertThat(checked.warnings()).isEmpty();
    assertThat(checked.ids("intel.com/cxport1")).isEqualTo(first.subList(1, 121));
    assertThat(checked.ids("intel.com/cxport2")).isEqualTo(second.subList(1, 121));

    host.function(first.get(5)).rdma();
    String withRdma =
        Samples.text("user-configs/openshift-sriov-operator-727.json")
            .replace("\"IsRdma\":false", "\"IsRdma\":true");
    assertThat(Checked.text(host, "c.json", withRdma).ids("intel.com/cxport1"))
        .containsExactly(first.get(5));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'selectors': {'vendors': ['1af4'], 'devices': ['1000', '1041'], 'drivers': ['a', 'b_vf']}",
        "'selectors': [{'vendors': ['1af4'], 'drivers': ['vfio-pci']}]",
        "'selectors': {'drivers': ['vfio-pci'], 'pfNames': ['left0', 'right0']}",
        "'resourcePrefix': 'example.org', 'selectors': {'vendors': ['15b3'], 'isRdma': true}",
        "'selectors': [{'devices': ['101c'], 'isRdma': true}, {'drivers': ['vfio-pci']}]",
        "'selectors': [{'vendors': ['8086'], 'ddpProfiles': ['Tunnels v2/v3 and more']}]"
      })
  void aConfigMapInEachDocumentedShapeLoadsOnANodeWithoutTheHardware(String keys) {
    String pools =
        "{'resourceName': 'first_pool', %s},\n{'resourceName': 'second_pool', %s}"
            .formatted(keys, keys);
    Checked checked = Checked.text(host, "map.yaml", configMap(pools));
    assertThat(checked.json().get("problems").items()).isEmpty();
    assertThat(checked.resources()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'resourceName': 'a', 'selectors': [{'drivers': ['vfio-pci'],\n}]}",
        "{'resourceName': 'a', 'selectors': [{}],\n}, {'resourceName': 'b', 'selectors': {}}",
        "{\n{'resourceName': 'a', 'selectors': [{'vdpaType': 'vhost'}]}"
      })
  void aStrayCommaOrBraceIsRejectedWithItsPosition(String pools) {
    assertThat(
            List.of(
                Checked.text(host, "map.yaml", configMap(pools)),
                Checked.text(host, "config.json", Configs.file(pools))))
        .allSatisfy(checked -> {
          assertThat(checked.errors()).singleElement().asString().containsPattern(":\\d+:\\d+: ");
          assertThat(checked.resources()).isEmpty();
        });
  }

  @Test
  void everyValidExampleOfTheReplacedPluginLoads() throws IOException {
    Path directory = external("peer-configs/sriov");
    try (Stream<Path> files = Files.walk(directory)) {
      assertThat(
              files
                  .filter(file -> file.getFileName().toString().startsWith("configMap"))
                  .filter(file -> !INVALID.contains(directory.relativize(file).toString())))
          .hasSizeGreaterThanOrEqualTo(7)
          .allSatisfy(file -> {
            Checked checked = Checked.run(file, new FakeHost(root).root());
            assertThat(checked.json().get("problems").items()).isEmpty();
            assertThat(checked.resources()).isNotEmpty();
          });
    }
  }

  @Test
  void itsInvalidExamplesAreRejectedWithLineAndColumn() {
    Path directory = external("peer-configs/sriov");
    for (String name : INVALID) {
      Checked checked = Checked.run(directory.resolve(name), root);
      assertThat(checked.errors()).singleElement().asString().containsPattern(":\\d+:\\d+: ");
      assertThat(checked.resources()).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource(Machines.class)
  void interleavedVfsGoWithTheirOwnPf(Machines machines) {
    machines.install("sriov-i350-8vf-2socket-smt", root);
    assertThat(devices("{'pfNames':['enp5s0f0']}"))
        .containsExactly("05:10.0[0]", "05:10.4[0]", "05:11.0[0]", "05:11.4[0]");
    assertThat(devices("{'pfNames':['enp5s0f1#1-2'],'drivers':['igbvf']}"))
        .containsExactly("05:10.5[1]", "05:11.1[1]");
    assertThat(devices("{'devices':['1520']}")).hasSize(8);
    assertThat(devices("{'devices':['1521']}")).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Machines.class)
  void pfsWithoutVfsAreCandidates(Machines machines) {
    machines.install("connectx4-no-rdma-class-2socket-smt", root);
    assertThat(devices("{}"))
        .containsExactly("1a:00.0[0]", "3e:00.0[0]", "60:00.0[0]", "60:00.1[0]");
  }

  @ParameterizedTest
  @EnumSource(Machines.class)
  void anAdapterWhoseRdmaDriverHasNotLoadedIsNotRdma(Machines machines) {
    machines.install("connectx4-no-rdma-class-2socket-smt", root);
    assertThat(devices("{'isRdma':true}")).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Machines.class)
  void aConnectX3IsFoundByItsPartitionKey(Machines machines) {
    machines.install("ib-connectx3-2socket", root);
    String selectors = "{'linkTypes':['infiniband'],'pKeys':['0xffff'],'isRdma':true}";
    assertThat(devices(selectors)).containsExactly("82:00.0[1]");
    assertThat(Configs.allocate(host, "0000:82:00.0", selectors).answeredNodes())
        .containsExactly(
            "/dev/infiniband/issm0", "/dev/infiniband/umad0", "/dev/infiniband/uverbs0");
  }

  @ParameterizedTest
  @EnumSource(Machines.class)
  void onlyNetworkControllersAreCandidatesEvenWithoutANumaNode(Machines machines) {
    machines.install("ib-qlogic-4socket", root);
    assertThat(devices("{}")).containsExactly("02:00.0[]", "02:00.1[]", "03:00.0[]", "03:00.1[]");
  }

  @Test
  void aRealKernelsVfsAreOfferedWhetherUpDownInAPodOrOnVfio() {
    Trees.unpack(Samples.path("captures/igb-4vf-vfio-rxe.tar.gz"), root);
    assertThat(devices("{'pfNames':['ens1'],'linkTypes':['ether']}"))
        .containsExactly("41:10.0[0]", "41:10.2[0]", "41:10.4[0]", "41:10.6[0]");
    assertThat(devices("{'drivers':['igb']}")).containsExactly("81:00.0[1]");
    assertThat(Configs.allocate(host, "0000:41:10.6", "{'pfNames':['ens1#3']}").answeredNodes())
        .containsExactly("/dev/vfio/vfio", "/dev/vfio/15");
  }

  @Test
  void aRealKernelsBondLeadsTheDefaultRouteToItsPort() {
    Trees.unpack(Samples.path("captures/rxe-bond-vlan-veth-exclusive.tar.gz"), root);
    assertThat(devices("{}")).hasSize(2);
    Configs.defaultRoute(host, "bond0");
    assertThat(check(host, "{}").ids(POOL)).containsExactly("0000:41:00.0");
  }

  private static String configMap(String pools) {
    return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: pools}\ndata:\n  config.json: |\n"
        + Configs.file(pools).indent(4);
  }

  private Checked user(String name, String... more) {
    Checked checked = Checked.run(Samples.path("user-configs/" + name), root, more);
    assertThat(checked.errors()).isEmpty();
    return checked;
  }

  private List<String> devices(String selectors) {
    return check(host, selectors).resource(POOL).get("devices").items().stream()
        .map(device ->
            device.get("id").text().substring(5)
                + device.get("numaNodes").items().stream().map(JsonValue::number).toList())
        .toList();
  }

  private static Path external(String name) {
    Path path = Samples.external(name);
    assumeTrue(Files.exists(path), path + " is absent; set HOLDFAST_TEST_DATA to run this test");
    return path;
  }
}
