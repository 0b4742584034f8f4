package dev.holdfast.e2e.bench;

import static java.util.Objects.requireNonNull;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.SriovConfigs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The time of Allocate for three kinds of pool and the minimal plugin, which are called in turn.
 */
record AllocateCalls(Lab lab, Results results) {
  private static final int ROUNDS = 10;
  private static final int CALLS = 1000;
  private static final Map<String, String> KINDS =
      new TreeMap<>(
          Map.of("RDMA", "rdma/a", "SR-IOV", "intel.com/net", "generic", "squat.ai/verbs"));

  void run() {
    Stopwatch watch = new Stopwatch(lab);
    try (MinimalPlugin _ = MinimalPlugin.deploy(lab)) {
      Holdfast holdfast = new Holdfast(lab);
      watch.deploy(
          Map.of(
              "rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 1000, "ens24np0")),
              "sriov.json", SriovConfigs.file(Map.of("net", "0-3")),
              "generic.yaml", Samples.text("peer-answers/generic.config.yaml")));
      // This only warms the benchmark's own JVM up.
      var _ = watch.allocations(MinimalPlugin.SOCKET, "7", ROUNDS * CALLS);
      Map<String, Set<String>> listed = new Kubelet(lab).listed();
      Map<String, String> sockets = holdfast.socketsByResource();
      List<Double> minimal = new ArrayList<>();
      Map<String, List<Double>> times = new TreeMap<>();
      for (int round = 0; round < ROUNDS; round++) {
        minimal.addAll(watch.allocations(MinimalPlugin.SOCKET, "7", CALLS).values());
        KINDS.forEach((kind, resource) ->
            times
                .computeIfAbsent(kind, _ -> new ArrayList<>())
                .addAll(
                    watch
                        .allocations(
                            requireNonNull(sockets.get(resource)),
                            Collections.min(requireNonNull(listed.get(resource))),
                            CALLS)
                        .values()));
      }
      double baseline = new Series(minimal).median();
      times.forEach((kind, millis) -> {
        double median = new Series(millis).median();
        String measure = "`Allocate`, " + kind + ", median of 10,000";
        String result =
            "%.3f ms; a minimal plugin %.3f ms; %.2f times"
                .formatted(median, baseline, median / baseline);
        if (kind.equals("RDMA")) {
          results.row(measure, result, "1.65 times", median <= 1.65 * baseline);
        } else {
          results.row(measure, result);
        }
      });
    }
  }
}
