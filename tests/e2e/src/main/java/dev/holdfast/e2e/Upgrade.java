package dev.holdfast.e2e;

import dev.holdfast.common.process.Launch;
import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Containers;
import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.LowestCount;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What scripts/upgrade runs: {@code RELEASED_CHECKOUT VERSION}. Throws at the first broken promise.
 */
public final class Upgrade {
  private static final String SHARED = "rdma/pool";
  private static final String VFS = "intel.com/vfs";
  private static final String CPUS = "nokia.k8s.io/exclusive";
  private static final String CARDS = "example.com/cards";

  /** A shared RDMA pool that selects by vendor, and an SR-IOV pool of four of its adapters. */
  private static final String BY_VENDOR = "rdma/by_vendor";

  private static final String ROCE = "intel.com/roce";

  /** An SR-IOV pool, and a shared generic pool that has nothing but the same two vfio nodes. */
  private static final String DPDK = "intel.com/dpdk";

  private static final String SHARED_VFIO = "example.com/shared-vfio";

  /** An SR-IOV pool, and an exclusive generic pool that has nothing but the same two vfio nodes. */
  private static final String CRYPTO = "intel.com/crypto";

  private static final String EXCLUSIVE_VFIO = "example.com/exclusive-vfio";

  private static final String IMAGE = "localhost/holdfast:";
  private static final Map<String, Integer> COUNTS =
      Map.of(
          SHARED, 50,
          VFS, 12,
          CPUS, 12,
          CARDS, 12,
          BY_VENDOR, 50,
          ROCE, 4,
          DPDK, 2,
          SHARED_VFIO, 6,
          CRYPTO, 2,
          EXCLUSIVE_VFIO, 2);

  /** Pods keep arriving for these during the upgrade. */
  private static final List<String> CHURNED = List.of(SHARED, VFS, CPUS, CARDS, BY_VENDOR);

  /** Longer than the watchdog's grace, after which it warns of a count that stays wrong. */
  private static final Duration QUIET = Duration.ofSeconds(45);

  private final Lab lab;
  private final Holdfast holdfast;
  private final Kubelet kubelet;
  private final Pods pods;
  private final Events events;

  private Upgrade(Lab lab) {
    this.lab = lab;
    holdfast = new Holdfast(lab);
    kubelet = new Kubelet(lab);
    pods = new Pods(lab);
    events = new Events(lab);
  }

  public static void main(String[] arguments) {
    try (Lab lab = Lab.start(arguments[1])) {
      Upgrade upgrade = new Upgrade(lab);
      try {
        upgrade.from(Path.of(arguments[0]));
      } catch (RuntimeException | AssertionError e) {
        System.out.println(upgrade.holdfast.diagnostics());
        throw e;
      }
    }
  }

  private void from(Path released) {
    // The two images may have the same version, and loading the released one then takes its tag.
    lab.exec("ctr", "images", "tag", IMAGE + Launch.version(), IMAGE + "new");
    lab.load(released.resolve("target/holdfast-image.tar"));
    addHardware();
    Helm old = Helm.withChartOf(lab, released);
    old.install("hf", files(RdmaConfigs.file(RdmaConfigs.pool("pool", 50, "ens24np0"))), "");
    holdfast.awaitRollout();

    // Only the stored state knows the last good file, and that there was one VF more.
    Wait.until(
        "the count to be stored",
        () -> lab.exec("cat", "/var/lib/holdfast/counts.json").contains("\"devices\":13"));
    lab.host().function(FakeHost.address(0xaf, 13)).unplug();
    old.upgrade("hf", files("{\"configList\": ["), "");
    lab.kubectl("annotate pods -n kube-system --all sync=1");
    events.awaitOne("ConfigRejected");
    kubelet.awaitCounts(COUNTS);
    String sharing = pods.run(Map.of(BY_VENDOR, 1, SHARED_VFIO, 1));
    require(
        pods.deviceNodes(sharing).contains("/dev/infiniband/uverbs4"),
        "the released version has not given the shared pod a VF of the SR-IOV pool");
    List<String> residents =
        List.of(
            sharing,
            pods.run(Map.of(BY_VENDOR, 1, SHARED_VFIO, 1)),
            pods.run(Map.of(SHARED, 1, VFS, 1, CPUS, 1, CARDS, 1)),
            pods.run(Map.of(CRYPTO, 1)));

    upgradeWhilePodsArrive();
    Wait.until(
        "the stored state to be in use",
        () -> {
          String status = holdfast.command("status").out();
          return status.contains("fewer than the 13 expected")
              && status.contains("the last good version is serving");
        });
    require(residents.stream().allMatch(pods::isUndisturbed), "a running pod was lost");
    residents.forEach(this::requireRestartWithTheSameNodes);
    System.out.println("The " + residents.size() + " pods from before the upgrade have restarted");
    requireNoFalseWarning();
    requireEveryFreeDeviceToStart();
  }

  private void addHardware() {
    FakeHost host = lab.host();
    for (int i = 0; i < 13; i++) {
      host.function(FakeHost.address(0xaf, i + 1), "15b3", "101c", "mlx5_core", 1)
          .ethernet("vf" + i)
          .virtualOf("0000:af:00.0", i);
    }
    for (int i = 4; i < 6; i++) {
      host.function(FakeHost.address(0xd8, i + 8), "8086", "1889", "", 1)
          .virtualOf("0000:d8:00.0", i)
          .iommuGroup(50 + i)
          .bind("vfio-pci");
    }
    for (int i = 0; i < 12; i++) {
      host.node("/dev/card" + i);
    }
    lab.addDeviceNodes();
  }

  private void upgradeWhilePodsArrive() {
    Map<String, Churn> churns = new TreeMap<>();
    LowestCount lowest = new LowestCount(kubelet, COUNTS.keySet().toArray(String[]::new));
    CHURNED.forEach(resource -> churns.put(resource, new Churn(lab, resource)));
    try {
      Helm.withChartOf(lab, Samples.root()).upgrade("hf", "--set image.tag=new");
      holdfast.awaitRollout();
      churns.values().forEach(Churn::awaitNewPod);
    } finally {
      churns.values().forEach(Churn::close);
      lowest.close();
    }
    require(
        holdfast.pods().getFirst().get("spec", "containers").items().stream()
            .allMatch(container -> container.get("image").text().equals(IMAGE + "new")),
        "the pod does not run the new image");
    churns.forEach((resource, churn) ->
        System.out.printf(
            "%s: %d pods started, %d failed%n",
            resource, churn.started(), churn.failures().size()));
    System.out.println("The lowest counts were " + lowest.byResource());
    churns
        .values()
        .forEach(churn -> require(churn.failures().isEmpty(), "pods failed: " + churn.failures()));
    require(
        lowest.byResource().equals(countsAfterwards()),
        "the lowest counts are not " + countsAfterwards());
  }

  /** Only the generic device over the VF that a pod holds is not free, and so leaves its list. */
  private static Map<String, Integer> countsAfterwards() {
    Map<String, Integer> counts = new TreeMap<>(COUNTS);
    counts.put(EXCLUSIVE_VFIO, 1);
    return counts;
  }

  private void requireRestartWithTheSameNodes(String pod) {
    List<String> before = nodesOf(pod);
    pods.proveRestarts(pod);
    require(!before.isEmpty() && nodesOf(pod).equals(before), pod + " has other nodes now");
  }

  private List<String> nodesOf(String pod) {
    pods.output(pod);
    return new Containers(lab)
        .podsByNodeAndCpu().entrySet().stream()
            .filter(node -> node.getValue().contains(pod))
            .map(Map.Entry::getKey)
            .toList();
  }

  private void requireNoFalseWarning() {
    Wait.holds(
        "every count, with no false Warning",
        QUIET,
        () -> kubelet.lists(countsAfterwards()) && falseWarnings().isEmpty());
    holdfast.awaitEventsSent();
    require(falseWarnings().isEmpty(), "there are false Warnings: " + falseWarnings());
    System.out.println("No false Warning came");
  }

  /** The broken file and the unplugged VF are the only faults that the node has. */
  private List<Events.Event> falseWarnings() {
    return events.warnings().stream()
        .filter(event ->
            switch (event.reason()) {
              case "ConfigRejected" -> !event.message().contains("rdma.json");
              case "DevicesMissing" -> !event.message().contains(VFS);
              default -> true;
            })
        .toList();
  }

  /** The pods that share the VFs of {@link #ROCE} and {@link #DPDK} are still running. */
  private void requireEveryFreeDeviceToStart() {
    Map<String, Integer> free =
        Map.of(VFS, 11, CPUS, 11, CARDS, 11, ROCE, 4, DPDK, 2, EXCLUSIVE_VFIO, 1);
    pods.run(free);
    require(pods.failed().isEmpty(), "pods failed: " + pods.failed());
    System.out.println("One pod has started with every free device: " + new TreeMap<>(free));
  }

  private static Map<String, String> files(String rdma) {
    return Map.of(
        "rdma.json",
        rdma,
        "by-vendor.json",
        """
        {"configList": [
          {"resourceName": "by_vendor", "rdmaHcaMax": 50, "selectors": {"vendors": ["15b3"]}}]}
        """,
        "sriov.json",
        """
        {"resourceList": [
          {"resourceName": "vfs", "selectors": {"pfNames": ["ens31np0"]}},
          {"resourceName": "roce", "selectors": {"pfNames": ["ens24np0"], "isRdma": true}},
          {"resourceName": "dpdk", "selectors": {"pfNames": ["ens1f0#2-3"]}},
          {"resourceName": "crypto", "selectors": {"pfNames": ["ens1f0#4-5"]}}]}
        """,
        "generic.yaml",
        """
        domain: example.com
        devices:
          - {name: cards, groups: [{paths: [{path: "/dev/card*"}]}]}
          - {name: shared-vfio, groups: [{count: 3, paths: [{path: "/dev/vfio/2[12]"}]}]}
          - {name: exclusive-vfio, groups: [{paths: [{path: "/dev/vfio/5[45]"}]}]}
        """,
        "poolconfig-a.yaml",
        "pools: {exclusive: {cpus: '2-13'}}");
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }
}
