package dev.holdfast.e2e.bench;

import dev.holdfast.common.text.Json;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.RdmaConfigs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** 4 pools, 128 VFs and 20,000 IDs, against ten times as much. */
record TenTimes(Lab lab, Results results) {
  private static final int VFS_PER_POOL = 64;

  private record Figures(
      double start, double restart, double pss, double millicores, String text) {}

  void run() {
    Figures usual = measure(0, 2);
    Figures large = measure(2, 20);
    results.row("4 pools, 128 VFs, 20,000 IDs", usual.text());
    results.row(
        "40 pools, 1,280 VFs, 200,000 IDs",
        large.text(),
        "10 times the above",
        large.start() <= 10 * usual.start()
            && large.restart() <= 10 * usual.restart()
            && large.pss() <= 10 * usual.pss()
            && large.millicores() <= 10 * usual.millicores());
  }

  private Figures measure(int portsSoFar, int ports) {
    new Holdfast(lab).remove();
    List<Object> shared = new ArrayList<>();
    List<Object> exclusive = new ArrayList<>();
    Set<String> resources = new HashSet<>();
    for (int port = 0; port < ports; port++) {
      if (port >= portsSoFar) {
        addPort(port);
      }
      shared.add(RdmaConfigs.pool("s" + port, 10_000 - VFS_PER_POOL, "ens24np0"));
      exclusive.add(
          Json.object()
              .with("resourceName", "v" + port)
              .with("selectors", Map.of("pfNames", List.of("big" + port))));
      resources.addAll(List.of("rdma/s" + port, "intel.com/v" + port));
    }
    Stopwatch watch = new Stopwatch(lab);
    double start =
        watch.freshStart(
            Map.of(
                "rdma.json",
                RdmaConfigs.file(shared.toArray()),
                "sriov.json",
                Json.compact(Map.of("resourceList", exclusive))),
            Map.of(),
            resources);
    double restart = Series.of(3, () -> watch.kubeletRestart(resources)).median();
    new Pods(lab).proveStarts(Map.of("rdma/s0", 1, "intel.com/v1", 1));
    Stopwatch.idle(Duration.ofSeconds(40));
    double millicores = watch.millicoresAtRest(Duration.ofSeconds(30));
    Holdfast holdfast = new Holdfast(lab);
    if (holdfast.restarts("plugin") + holdfast.restarts("watchdog") > 0) {
      throw new IllegalStateException("a container restarted:\n" + holdfast.logs("watchdog"));
    }
    return new Figures(
        start,
        restart,
        watch.podPss(),
        millicores,
        "start %.1f s; kubelet restart %.0f ms; PSS %.0f MiB (peak RSS %.0f and %.0f); %.0f millicores"
            .formatted(
                start / 1000,
                restart,
                watch.podPss(),
                watch.usage("plugin").peakRss(),
                watch.usage("watchdog").peakRss(),
                millicores));
  }

  private void addPort(int port) {
    String physical = FakeHost.address(0x10 + port, 0);
    lab.host().function(physical, "8086", "159b", "ice", 0).ethernet("big" + port);
    for (int vf = 0; vf < VFS_PER_POOL; vf++) {
      lab.host()
          .function(FakeHost.address(0x10 + port, vf + 1), "8086", "1889", "iavf", 0)
          .ethernet("big" + port + "v" + vf)
          .virtualOf(physical, vf);
    }
  }
}
