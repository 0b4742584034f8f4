package dev.holdfast.e2e;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.process.Launch;
import dev.holdfast.e2e.lab.Churn;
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
import java.util.Map;
import java.util.TreeMap;

/**
 * What scripts/upgrade runs: {@code RELEASED_CHECKOUT VERSION}. Throws at the first broken promise.
 */
public final class Upgrade {
  private static final String SHARED = "rdma/pool";
  private static final String VFS = "intel.com/vfs";
  private static final String CPUS = "nokia.k8s.io/exclusive";
  private static final String IMAGE = "localhost/holdfast:";
  private static final Map<String, Integer> COUNTS = Map.of(SHARED, 50, VFS, 12, CPUS, 12);

  private final Lab lab;
  private final Holdfast holdfast;
  private final Kubelet kubelet;

  private Upgrade(Lab lab) {
    this.lab = lab;
    holdfast = new Holdfast(lab);
    kubelet = new Kubelet(lab);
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
    for (int i = 0; i < 13; i++) {
      lab.host()
          .function(FakeHost.address(0xaf, i + 1), "15b3", "101c", "mlx5_core", 1)
          .ethernet("vf" + i)
          .virtualOf("0000:af:00.0", i);
    }
    Helm old = Helm.withChartOf(lab, released);
    old.install("hf", files(RdmaConfigs.file(RdmaConfigs.pool("pool", 50, "ens24np0"))), "");
    holdfast.awaitRollout();

    // Only the stored state knows the last good file, and that there was one VF more.
    Wait.until(
        "the count to be stored",
        () -> lab.exec("cat", "/var/lib/holdfast/counts.json").contains("\"devices\":13"));
    lab.host().function(FakeHost.address(0xaf, 13)).unplug();
    old.upgrade("hf", files("{\"configList\": ["), "");
    lab.kubectl("annotate pods -n kube-system --all nudge=1");
    new Events(lab).awaitOne("ConfigRejected");
    kubelet.awaitCounts(COUNTS);
    Pods pods = new Pods(lab);
    String resident = pods.run(Map.of(SHARED, 1, VFS, 1, CPUS, 1));

    upgradeWhilePodsArrive();
    Wait.until(
        "the stored state to be in use",
        () -> {
          String status = holdfast.command("status").out();
          return status.contains("fewer than the 13 expected")
              && status.contains("the last good version is serving");
        });
    require(pods.isUndisturbed(resident), "a running pod was lost");
  }

  private void upgradeWhilePodsArrive() {
    Map<String, Churn> churns = new TreeMap<>();
    Map<String, LowestCount> lowest = new TreeMap<>();
    for (String resource : COUNTS.keySet()) {
      churns.put(resource, new Churn(lab, resource));
      lowest.put(resource, new LowestCount(kubelet, resource));
    }
    try {
      Helm.withChartOf(lab, Samples.root()).upgrade("hf", "--set image.tag=new");
      holdfast.awaitRollout();
      churns.values().forEach(Churn::awaitNewPod);
    } finally {
      churns.values().forEach(Churn::close);
      lowest.values().forEach(LowestCount::close);
    }
    require(
        holdfast.pods().getFirst().get("spec", "containers").items().stream()
            .allMatch(container -> container.get("image").text().equals(IMAGE + "new")),
        "the pod does not run the new image");
    churns.forEach((resource, churn) -> {
      int count = requireNonNull(lowest.get(resource)).get();
      System.out.println(
          resource
              + ": "
              + churn.started()
              + " pods started, "
              + churn.failures().size()
              + " failed; the lowest count was "
              + count);
      require(churn.failures().isEmpty(), "pods failed: " + churn.failures());
      require(count == requireNonNull(COUNTS.get(resource)), "the count fell");
    });
  }

  private static Map<String, String> files(String rdma) {
    return Map.of(
        "rdma.json",
        rdma,
        "sriov.json",
        "{\"resourceList\": [{\"resourceName\": \"vfs\", \"selectors\": {\"pfNames\":"
            + " [\"ens31np0\"]}}]}",
        "poolconfig-a.yaml",
        "pools: {exclusive: {cpus: '2-13'}}");
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }
}
