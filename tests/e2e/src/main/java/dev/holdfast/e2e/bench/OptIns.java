package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.BootUnit;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.PlainPluginPod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/**
 * What each opt-in adds to the pod at rest. Each has a node of its own, and all are measured at
 * once.
 */
record OptIns(Results results) {
  private static final String CPU_POOLS =
      "pools: {default: {cpus: '0,8'}, exclusive-pool: {cpus: '2-5'}}";

  private record Variant(String name, String values, Consumer<Lab> prepare) {
    Variant(String name, String values) {
      this(name, "--set " + values, _ -> {});
    }
  }

  private record Cost(double rss, double millicores) {}

  private static final List<Variant> VARIANTS =
      List.of(
          new Variant("none", "", _ -> {}),
          new Variant("`nodeCondition.enabled`", "nodeCondition.enabled=true"),
          new Variant("`watchdog.syncAllocatable` off", "watchdog.syncAllocatable=false"),
          new Variant("`cpuPinning.enabled`", "cpuPinning.enabled=true"),
          new Variant("`boot.enabled`", BootUnit.ENABLED, _ -> {}),
          new Variant(
              "`watchdog.reconnect`, one plugin",
              "--set watchdog.reconnect={vendor.example/gpu=plain-gpu.sock}",
              lab -> new PlainPluginPod(lab).deploy("gpu", "once", "vendor.example/gpu=8")),
          new Variant(
              "`watchdog.expect`, one DRA driver",
              "--set watchdog.expect={dra:gpu.example.com=1}",
              lab -> new PlainPluginPod(lab).deploy("driver", "dra", "gpu.example.com")));

  void run() throws Exception {
    List<Lab> labs = new CopyOnWriteArrayList<>();
    try (ExecutorService starts = Executors.newFixedThreadPool(3);
        ExecutorService measures = Executors.newCachedThreadPool()) {
      List<Callable<Cost>> tasks = new ArrayList<>();
      for (Future<Lab> started :
          VARIANTS.stream().map(variant -> starts.submit(() -> install(variant, labs))).toList()) {
        Stopwatch watch = new Stopwatch(started.get());
        tasks.add(() -> {
          Stopwatch.idle(Duration.ofMinutes(1));
          double millicores = watch.millicoresAtRest(Duration.ofSeconds(40));
          // Not PSS, which falls when a stand-in plugin shares the image.
          return new Cost(watch.usage("plugin").rss() + watch.usage("watchdog").rss(), millicores);
        });
      }
      List<Future<Cost>> costs = measures.invokeAll(tasks);
      Cost none = costs.getFirst().get();
      results.row(
          "No opt-in, at rest beside the nodes of the next rows",
          "%.1f MiB RSS, %.1f millicores".formatted(none.rss(), none.millicores()));
      for (int i = 1; i < costs.size(); i++) {
        Cost cost = costs.get(i).get();
        results.row(
            "With " + VARIANTS.get(i).name(),
            "%+.1f MiB, %+.1f millicores"
                .formatted(cost.rss() - none.rss(), cost.millicores() - none.millicores()));
      }
    } finally {
      labs.forEach(Lab::close);
    }
  }

  private static Lab install(Variant variant, List<Lab> labs) {
    Lab lab = Lab.start(Lab.version());
    labs.add(lab);
    variant.prepare().accept(lab);
    Map<String, String> files = new TreeMap<>(Holdfast.rdma98());
    files.put("poolconfig-a.yaml", CPU_POOLS);
    Helm.withChartOf(lab, Lab.build()).install("holdfast", files, variant.values());
    new Holdfast(lab).awaitRollout();
    return lab;
  }
}
