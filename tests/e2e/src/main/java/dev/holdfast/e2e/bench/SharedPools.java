package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Restarts of a kubelet with the feature gate ResourceHealthStatus, beside a busy shared CPU pool.
 */
record SharedPools(Results results) {
  private static final String SHARED = "nokia.k8s.io/shared-pool";
  private static final Duration TARGET = Duration.ofSeconds(5);

  void run() {
    run(12, 8, 3);
    run(64, 48, 1);
  }

  private void run(int cpus, int held, int restarts) {
    try (Lab lab = Lab.start(Lab.version())) {
      Kubelet kubelet = new Kubelet(lab);
      Pods pods = new Pods(lab);
      Holdfast holdfast = new Holdfast(lab);
      lab.host().cpus(2, 20);
      lab.setFeatureGates("ResourceHealthStatus");
      Map<String, String> files = new TreeMap<>(Holdfast.rdma98());
      files.put("poolconfig-a.yaml", "pools: {shared-pool: {cpus: '2-" + (cpus + 1) + "'}}");
      holdfast.deploy(files, Map.of());
      kubelet.awaitAllocatable(Map.of(SHARED, cpus * 1000));
      List<String> holders =
          Stream.generate(() -> pods.run(Map.of(SHARED, 2000))).limit(held / 2).toList();
      for (int i = 0; i < restarts; i++) {
        Stopwatch.idle(Duration.ofSeconds(held * 2L));
        Instant back = kubelet.restart(false);
        pods.run(Map.of());
        Duration plain = Duration.between(back, Instant.now());
        await(kubelet, Holdfast.RDMA_98);
        Duration others = Duration.between(back, Instant.now());
        await(kubelet, Map.of(SHARED, cpus * 1000));
        Duration all = Duration.between(back, Instant.now());
        pods.proveStarts(Map.of(SHARED, 500));
        long lost = holders.stream().filter(pod -> !pods.isUndisturbed(pod)).count();
        results.row(
            "Kubelet restart with %d shared CPUs and %d held".formatted(cpus, held),
            "a plain pod runs after %.1f s; the other pools are whole after %d s, and this one after %d s; %d pods lost; Warnings: %s"
                .formatted(
                    plain.toMillis() / 1000.0,
                    others.toSeconds(),
                    all.toSeconds(),
                    lost,
                    new Events(lab).warnings().stream().map(Events.Event::reason).toList()),
            "5 s",
            plain.compareTo(TARGET) <= 0 && lost == 0);
      }
    }
  }

  private static void await(Kubelet kubelet, Map<String, Integer> counts) {
    Instant deadline = Instant.now().plus(Duration.ofHours(1));
    while (!kubelet.lists(counts)) {
      if (Instant.now().isAfter(deadline)) {
        throw new AssertionError("the kubelet has not listed " + counts + " within an hour");
      }
      Stopwatch.idle(Duration.ofSeconds(2));
    }
  }
}
