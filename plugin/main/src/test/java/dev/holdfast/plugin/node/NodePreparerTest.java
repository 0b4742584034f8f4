package dev.holdfast.plugin.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.core.inventory.Inventory;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.discovery.ConfiguredPools;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.settings.Families;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodePreparerTest {
  private static final String RDMA =
      """
      {"configList":[
        {"resourceName":"a","rdmaHcaMax":2,"selectors":{"ifNames":["ens25np0","ens30np0"]}},
        {"resourceName":"b","rdmaHcaMax":2,"selectors":{"ifNames":["ens25np0"]}}]}\
      """;
  private static final String SRIOV =
      """
      {"resourceList":[
        {"resourceName":"mixed","selectors":{"pfNames":["ens1f0#0,2"]}},
        {"resourceName":"plain","selectors":{"pfNames":["ens1f0#1"]}},
        {"resourceName":"dpdk","selectors":{"pfNames":["ens1f0#3"]}}]}\
      """;
  private static final String FLAGS = "/sys/class/net/ens25np0/flags";

  @TempDir Path root;
  private FakeHost host;
  private Path specs;
  private Inventory inventory;
  private NodePreparer preparer;
  private Snapshot snapshot;
  @AutoClose private Host reader;

  @BeforeEach
  void createHost() {
    host = FakeHost.standard(root.resolve("host"), 4);
    specs = root.resolve("cdi");
  }

  @Test
  void rdmaPoolsAnswerWithTheReplacedPluginsNames() throws IOException {
    start(RDMA, true, false);
    ContainerAllocation first = allocate("rdma/a", "0");
    assertThat(first.devices()).isEmpty();
    assertThat(first.cdiDevices())
        .containsExactly("nvidia.com/net-rdma=0000:5e:00.0", "nvidia.com/net-rdma=0000:86:00.0");
    assertThat(first.annotations())
        .isEqualTo(Map.of("cdi.k8s.io/nvidia.com_net-rdma", String.join(",", first.cdiDevices())));
    assertThat(allocate("rdma/b", "0").annotations())
        .containsValue("nvidia.com/net-rdma=0000:5e:00.0")
        .doesNotContainKey("cdi.k8s.io/nvidia.com_net-rdma");
  }

  @Test
  void anAdapterThatTwoPoolsShareIsDefinedOnce() throws IOException {
    start(RDMA, true, false);
    assertThat(defined())
        .containsOnlyKeys(allocate("rdma/a", "0").cdiDevices())
        .containsEntry(
            "nvidia.com/net-rdma=0000:5e:00.0",
            List.of("/dev/infiniband/umad1", "/dev/infiniband/uverbs1", "/dev/infiniband/rdma_cm"));
  }

  @Test
  void sriovDevicesWithoutNodesAreNeitherDefinedNorNamed() throws IOException {
    start(SRIOV, true, false);
    ContainerAllocation mixed = allocate("intel.com/mixed", "0000:d8:01.0", "0000:d8:01.2");
    assertThat(mixed.devices()).isEmpty();
    assertThat(mixed.annotations())
        .isEqualTo(Map.of("cdi.k8s.io/intel.com_net-pci", "intel.com/net-pci=0000:d8:01.2"));
    assertThat(mixed.envs())
        .containsEntry("PCIDEVICE_INTEL_COM_MIXED", "0000:d8:01.0,0000:d8:01.2");
    assertThat(mixed.files()).hasSize(2);
    assertThat(allocate("intel.com/plain", "0000:d8:01.1").annotations()).isEmpty();
    assertThat(allocate("intel.com/dpdk", "0000:d8:01.3").annotations())
        .hasSize(1)
        .doesNotContainKey("cdi.k8s.io/intel.com_net-pci");
    assertThat(defined())
        .containsOnlyKeys("intel.com/net-pci=0000:d8:01.2", "intel.com/net-pci=0000:d8:01.3");
  }

  @Test
  void aGroupRenumberedSinceTheScanReachesTheSpecAtAllocate() throws IOException {
    start(SRIOV, true, false);
    host.function("0000:d8:01.3").iommuGroup(99).bind("vfio-pci");
    for (NodeFile file : allocate("intel.com/dpdk", "0000:d8:01.3").files()) {
      file.write();
    }
    assertThat(defined())
        .containsEntry("intel.com/net-pci=0000:d8:01.3", List.of("/dev/vfio/vfio", "/dev/vfio/99"));
  }

  @Test
  void onlyOurOwnStaleSpecsAreDeleted() throws IOException {
    Files.createDirectories(specs);
    Files.writeString(specs.resolve("holdfast-old.json"), "{}");
    Files.writeString(specs.resolve("nvidia.com-gpu.json"), "{}");
    start(RDMA, true, false);
    host.function("0000:86:00.0").unplug();
    scan();
    assertThat(Directories.names(specs)).hasSize(2).contains("nvidia.com-gpu.json");
    assertThat(defined()).containsOnlyKeys("nvidia.com/net-rdma=0000:5e:00.0");
  }

  @Test
  void anUnchangedSpecIsNotWrittenAgainEvenByTheNextProcess() throws IOException {
    start(RDMA, true, false);
    Path spec = specs.resolve(Directories.names(specs).getFirst());
    Optional<String> written = Directories.identity(spec);
    scan();
    start(RDMA, true, false);
    assertThat(Directories.identity(spec)).isEqualTo(written);
  }

  @Test
  void missingSpecsAreWrittenAsSoonAsTheDirectoryAllowsIt() throws IOException {
    Files.writeString(specs, "not a directory");
    start(RDMA, true, false);
    Files.delete(specs);
    scan();
    assertThat(defined()).hasSize(2);
    Trees.delete(specs);
    scan();
    assertThat(defined()).hasSize(2);
  }

  @Test
  void onlyASelectedLinkIsSetUpAtMostOnce() throws IOException {
    host.write(FLAGS, "0x1002");
    host.write("/sys/class/net/ens24np0/flags", "0x1002");
    start(RDMA, false, true);
    await().untilAsserted(() -> assertThat(host.path(FLAGS)).hasContent("0x1003"));
    assertThat(snapshot.problems()).isEmpty();
    host.write(FLAGS, "0x1002");
    scan();
    assertThat(host.path(FLAGS)).hasContent("0x1002");
    assertThat(host.path("/sys/class/net/ens24np0/flags")).hasContent("0x1002");
  }

  @Test
  void aLinkThatCannotBeSetUpDoesNotStopTheNext() throws IOException {
    host.write(FLAGS, "garbage");
    host.write("/sys/class/net/ens30np0/flags", "0x1002");
    start(RDMA, false, true);
    await()
        .untilAsserted(
            () -> assertThat(host.path("/sys/class/net/ens30np0/flags")).hasContent("0x1003"));
  }

  @Test
  void withoutTheSettingsNothingIsWritten() throws IOException {
    host.write(FLAGS, "0x1002");
    start(RDMA, false, false);
    assertThat(host.path(FLAGS)).hasContent("0x1002");
    assertThat(specs).doesNotExist();
  }

  @Test
  void aDownLinkThatMayNotBeSetUpGetsAWarning() throws IOException {
    host.write(FLAGS, "0x1002");
    start(RDMA, false, false);
    assertThat(snapshot.problems())
        .hasSize(2)
        .allMatch(problem -> problem.text().contains("HOLDFAST_RDMA_LINKS_UP"));
  }

  private void start(String config, boolean cdi, boolean raiseLinks) throws IOException {
    if (reader != null) {
      reader.close();
    }
    ManualClock clock = new ManualClock();
    FamilyOptions options =
        new FamilyOptions(
            Optional.empty(),
            Optional.empty(),
            cdi ? Optional.of(specs) : Optional.empty(),
            root.resolve("devinfo"),
            raiseLinks,
            false);
    reader = new Host(host.root(), clock, Duration.ofSeconds(5));
    ConfigSource source =
        new ConfigSource(List.of(Files.writeString(root.resolve("c.json"), config)), List.of());
    inventory =
        new Inventory(
            new ConfiguredPools(source, Families.loader(options), reader, _ -> Storage.NONE, clock)
                .parts(),
            AllocatedDevices.NONE,
            () -> true,
            _ -> Storage.NONE,
            clock);
    preparer =
        new NodePreparer(
            host.root(),
            options,
            new StateDirectory(host.root().resolveSibling("state")),
            AllocatedDevices.NONE,
            clock);
    scan();
  }

  private void scan() {
    snapshot = inventory.refresh();
    var _ = preparer.prepare(snapshot.pools(), /* serving= */ true);
  }

  private ContainerAllocation allocate(String resource, String... ids) throws IOException {
    return snapshot.pools().stream()
        .filter(pool -> pool.name().toString().equals(resource))
        .findFirst()
        .orElseThrow()
        .allocate(List.of(ids));
  }

  /** Each CDI name's host paths, as a runtime would resolve them: no name may come twice. */
  private Map<String, List<String>> defined() throws IOException {
    Map<String, List<String>> defined = new TreeMap<>();
    for (String name : Directories.names(specs)) {
      JsonValue spec = Json.parse(Files.readString(specs.resolve(name)));
      for (JsonValue device : spec.get("devices").items()) {
        List<JsonValue> nodes = device.get("containerEdits", "deviceNodes").items();
        assertThat(spec.get("cdiVersion").text()).isEqualTo("0.5.0");
        assertThat(nodes)
            .isNotEmpty()
            .allMatch(node -> node.get("permissions").text().equals("rw"));
        String qualified = spec.get("kind").text() + "=" + device.get("name").text();
        assertThat(
                defined.put(
                    qualified, nodes.stream().map(node -> node.get("hostPath").text()).toList()))
            .isNull();
      }
    }
    return defined;
  }
}
