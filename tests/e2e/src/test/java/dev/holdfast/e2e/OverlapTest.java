package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Two devices, of one pool or of two families, lead to the same hardware. */
class OverlapTest extends OwnershipTestBase {
  private static final String ROCE = "intel.com/roce";
  private static final String DPDK = "intel.com/dpdk";
  private static final String PAIRED = "intel.com/paired";
  private static final String ETHERNET = "rdma/ethernet";
  private static final String VFIO = "example.com/vfio";
  private static final Map<String, Integer> ALL =
      Map.of(ROCE, 2, DPDK, 2, PAIRED, 4, ETHERNET, 10, VFIO, 2);

  /** The VFs 0 and 1 of the first Mellanox port, which have uverbs4 and uverbs5. */
  private static final String ROCE_POOL =
      "{resourceName: roce, selectors: {pfNames: ['ens24np0#0-1'], isRdma: true}}";

  /** Two VFs in the IOMMU groups 21 and 22. */
  private static final String DPDK_POOL =
      "{resourceName: dpdk, selectors: {pfNames: ['ens1f0#2-3']}}";

  /** Two VFs in the IOMMU group 41, and two in 42. */
  private static final String PAIRED_POOL =
      "{resourceName: paired, selectors: {pfNames: ['ens1f0#4-7']}}";

  /** It selects three ports, and all four VFs of the first. */
  private static final String RDMA_FILE =
      """
      {"configList": [{"resourceName": "ethernet", "rdmaHcaMax": 10,
                       "selectors": {"vendors": ["15b3"], "linkTypes": ["ether"]}}]}
      """;

  @BeforeAll
  void deploy() {
    addVfioVf(4, 41);
    addVfioVf(5, 42);
    addVfioVf(6, 41);
    addVfioVf(7, 42);
    addVfioVf(8, 43);
    lab.addDeviceNodes();
    holdfast.deploy(files("old"), Map.of());
  }

  @Test
  void aSharedRdmaPoolLeavesOutTheVfsOfAnSriovPool() {
    kubelet.awaitCounts(ALL);
    String shared = pods.create(Map.of(ETHERNET, 1));
    String vfs = pods.create(Map.of(ROCE, 2));

    assertAloneWith(shared, "/dev/infiniband/uverbs6");
    assertAloneWith(vfs, "/dev/infiniband/uverbs4");
    assertAloneWith(vfs, "/dev/infiniband/uverbs5");
    assertThat(podsWith("/dev/infiniband/rdma_cm")).containsExactlyInAnyOrder(shared, vfs);
    assertThat(holdfast.alerts()).hasValue(List.of());
  }

  @Test
  void aVfioNodeGoesToTheFamilyThatAPodAsksForFirst() {
    kubelet.awaitCounts(ALL);
    String asVf = pods.run(Map.of(DPDK, 1));
    kubelet.awaitCounts(Map.of(VFIO, 1));
    String asNode = pods.run(Map.of(VFIO, 1));
    String node = vfioNode(asVf);
    kubelet.awaitAllocatable(Map.of(DPDK, 1, VFIO, 1));
    String waiting = schedulePending(VFIO);

    awaitStatusLine("withheld", "default/" + asVf + " holds", "as " + DPDK);
    awaitStatusLine("withheld", "default/" + asNode + " holds", "as " + VFIO);
    assertAloneWith(asVf, node);
    assertAloneWith(asNode, vfioNode(asNode));

    lab.kubectl("delete pod " + asVf);
    assertAloneWith(waiting, node);
    pods.deleteAll();
    kubelet.awaitCounts(ALL);
    awaitNoAlert();
  }

  @Test
  void aRenamedGenericPoolWaitsForItsNode() {
    kubelet.awaitCounts(Map.of("example.com/old", 1));
    String holder = pods.run(Map.of("example.com/old", 1));
    holdfast.setConfig(files("new"));
    assertAlert("ResourceWithdrawn", "example.com/old", "default/" + holder);
    awaitStatusLine("withheld", "default/" + holder + " holds", "as example.com/old");
    assertThat(kubelet.count("example.com/new")).isZero();
    String second = schedulePending("example.com/new");
    assertAloneWith(holder, "/dev/vfio/43");

    lab.kubectl("delete pod " + holder);
    assertAloneWith(second, "/dev/vfio/43");
    awaitNoAlert();
  }

  @Test
  void anIommuGroupGoesToOnePodWhichCanHaveBothOfItsFunctions() {
    kubelet.awaitCounts(ALL);
    String both = pods.run(Map.of(PAIRED, 2));
    assertThat(Stream.of(pods.variable(both, "PCIDEVICE_INTEL_COM_PAIRED").split(",", -1)))
        .extracting(vf -> "/dev/vfio/" + lab.host().function(vf).iommuGroup())
        .containsExactly(vfioNode(both), vfioNode(both));
    String holder = pods.run(Map.of(PAIRED, 1));
    String node = vfioNode(holder);
    kubelet.awaitAllocatable(Map.of(PAIRED, 3));
    String second = schedulePending(PAIRED);

    awaitStatusLine("withheld", "default/" + holder + " holds", "as " + PAIRED);
    assertAloneWith(holder, node);

    lab.kubectl("delete pod " + holder);
    assertAloneWith(second, node);
    assertAloneWith(both, vfioNode(both));
    awaitNoAlert();
  }

  @Test
  void aVfWhoseInterfaceHasMovedIntoAPodIsNoFaultOfASharedPool() {
    kubelet.awaitCounts(ALL);
    awaitNoAlert();
    String holder = pods.run(Map.of(ROCE, 2));
    FakePciFunction inSriovPool = lab.host().function("0000:3b:00.1");
    FakePciFunction inNoSriovPool = lab.host().function("0000:3b:00.3");
    moveAway(inSriovPool, "ens24v0");
    moveAway(inNoSriovPool, "ens24v2");
    try {
      // The plugin's scan and the watchdog's poll take up to 5 s each to find a lost adapter.
      Wait.holds(
          "no alarm",
          Duration.ofSeconds(15),
          () -> holdfast.alerts().equals(Optional.of(List.of())));
      assertAloneWith(pods.create(Map.of(ETHERNET, 1)), "/dev/infiniband/uverbs0");
      assertAloneWith(holder, "/dev/infiniband/uverbs4");
      assertThat(holdfast.status().status()).isZero();
    } finally {
      inSriovPool.ethernet("ens24v0");
      inNoSriovPool.ethernet("ens24v2");
    }
  }

  @Test
  void anUnreadableCheckpointWithholdsOnlyWhatOverlaps() {
    kubelet.awaitCounts(ALL);
    faults.hideCheckpoint();
    try {
      kubelet.awaitCounts(Map.of(DPDK, 0, VFIO, 0, PAIRED, 0, ROCE, 2, ETHERNET, 10));
      assertAloneWith(pods.create(Map.of(ROCE, 2, ETHERNET, 1)), "/dev/infiniband/uverbs4");
      assertAlert("PluginDegraded", "checkpoint");
    } finally {
      faults.stopHidingCheckpoint();
    }

    kubelet.awaitCounts(ALL);
    assertAloneWith(pods.create(Map.of(DPDK, 2)), "/dev/vfio/21");
    pods.deleteAll();
    kubelet.awaitCounts(ALL);
    awaitNoAlert();
  }

  @Test
  void aStrictCheckFailsOnEachOverlapAndNotOnItsHalves() {
    String vfio = generic("vfio", "/dev/vfio/2[12]", 1);
    assertOverlap("leaves out", sriov(ROCE_POOL), RDMA_FILE);
    assertOverlap("leaves out", sriov(DPDK_POOL), generic("shared", "/dev/vfio/[24][13]", 2));
    assertOverlap(VFIO, sriov(DPDK_POOL), vfio);
    assertOverlap(VFIO, generic("again", "/dev/vfio/21", 1), vfio);
    assertOverlap(
        "0000:d8:01.6",
        sriov("{resourceName: one, selectors: {pfNames: ['ens1f0#4']}}"),
        sriov("{resourceName: other, selectors: {pfNames: ['ens1f0#6']}}"));
    assertStrictFails("/dev/vfio/41", sriov(PAIRED_POOL));
    assertStrictFails(
        "exclusive-b",
        "pools: {default: {cpus: '0'}, exclusive-a: {cpus: '2-3'}, exclusive-b: {cpus: '3-4'}}");
  }

  private void assertOverlap(String warning, String one, String other) {
    for (String half : List.of(one, other)) {
      Shell alone = strictCheck(half);
      assertThat(alone.status()).as(alone.out() + alone.err()).isZero();
    }
    assertStrictFails(warning, one, other);
  }

  private void assertStrictFails(String warning, String... files) {
    Shell strict = strictCheck(files);
    assertThat(strict.status()).as(strict.out()).isEqualTo(1);
    assertThat(strict.out()).contains("--strict: the check fails on", ", 1 error\n");
    assertThat((strict.out() + strict.err()).lines())
        .anyMatch(line -> line.contains("warning") && line.contains(warning));
  }

  private Shell strictCheck(String... files) {
    Path config = Unchecked.get(() -> Files.createTempDirectory(lab.scratch(), "config"));
    for (String text : files) {
      Unchecked.run(() -> Files.writeString(Files.createTempFile(config, "pools", ".yaml"), text));
    }
    String plugin = Samples.root().resolve("target/dist/bin/holdfast-plugin").toString();
    String host = lab.host().root().toString();
    return Shell.run(
        Map.of(),
        "",
        List.of(plugin, "check", "--strict", "--config", config.toString(), "--host-root", host));
  }

  /** The host's sysfs no longer shows an interface that a CNI plugin has moved into a pod. */
  private void moveAway(FakePciFunction vf, String name) {
    lab.host().remove("/sys/class/net/" + name);
    lab.host().remove(vf.path() + "/net/" + name);
  }

  /** The pod's only IOMMU group. */
  private String vfioNode(String pod) {
    List<String> groups =
        pods.deviceNodes(pod).stream().filter(node -> node.matches("/dev/vfio/\\d+")).toList();
    assertThat(groups).hasSize(1);
    return groups.getFirst();
  }

  /** {@code name} is that of the generic pool over /dev/vfio/43, which no other pool has. */
  private static Map<String, String> files(String name) {
    return Map.of(
        "sriov.yaml", sriov(ROCE_POOL, DPDK_POOL, PAIRED_POOL),
        "rdma.json", RDMA_FILE,
        "vfio.yaml", generic("vfio", "/dev/vfio/2[12]", 1),
        "renamed.yaml", generic(name, "/dev/vfio/43", 1));
  }

  private static String sriov(String... pools) {
    return "resourceList: [" + String.join(", ", pools) + "]";
  }

  private static String generic(String name, String path, int count) {
    return """
    domain: example.com
    devices: [{name: %s, groups: [{count: %d, paths: [{path: '%s'}]}]}]
    """
        .formatted(name, count, path);
  }
}
