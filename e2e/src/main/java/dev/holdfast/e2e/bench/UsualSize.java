package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.Audit;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.PlainPluginPod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Four pools of 1,000, beside the floor. */
final class UsualSize {
  private static final Set<String> ALL = Holdfast.RDMA_98.keySet();
  private static final int RESTARTS = 50;
  private static final int CALLS = 10_000;

  final Map<String, Series> recoveries = new LinkedHashMap<>();
  private final Lab lab;
  private final Results results;
  private final Stopwatch watch;
  private final Holdfast holdfast;

  UsualSize(Lab lab, Results results) {
    this.lab = lab;
    this.results = results;
    watch = new Stopwatch(lab);
    holdfast = new Holdfast(lab);
  }

  void recovery() {
    PlainPluginPod floor = new PlainPluginPod(lab);
    floor.deploy(
        "floor",
        Stream.concat(Stream.of("follow"), ALL.stream().map(name -> name + "=1000"))
            .toArray(String[]::new));
    new Kubelet(lab).awaitCounts(Holdfast.RDMA_98);
    String floorSocket = "plain-" + Holdfast.RDMA_A.substring("rdma/".length()) + ".sock";
    // The first round only warms this JVM up.
    var _ = watch.allocations(floorSocket, CALLS);
    double floorAllocate = watch.allocations(floorSocket, CALLS).median();
    AtomicInteger floorZeros = new AtomicInteger();
    Series floorRestarts = restarts("Kubelet restart, the floor", floorZeros);
    floor.remove("floor");

    var _ = fresh(Map.of());
    AtomicInteger zeros = new AtomicInteger();
    Series restarts = restarts("Kubelet restart", zeros);
    results.row(
        "New `kubelet.sock` to devices listed, median of " + RESTARTS,
        "%.0f ms (first %.0f, worst %.0f); floor %.0f ms; %.2f times"
            .formatted(
                restarts.median(),
                restarts.values().getFirst(),
                restarts.max(),
                floorRestarts.median(),
                restarts.median() / floorRestarts.median()),
        "1.5 times",
        restarts.median() <= 1.5 * floorRestarts.median());
    results.row(
        "Restarts after which the Node showed 0",
        zeros + "; floor " + floorZeros,
        "none",
        zeros.get() == 0);
    double allocate = watch.allocations(holdfast.sockets().getFirst(), CALLS).median();
    results.row(
        "`Allocate`, median of 10,000",
        "%.3f ms; floor %.3f ms; %.2f times"
            .formatted(allocate, floorAllocate, allocate / floorAllocate),
        "1.2 times",
        allocate <= 1.2 * floorAllocate);
  }

  /** Each round has a new pod, so that no restart back-off is measured. */
  void startAndFreeze() {
    List<Double> starts = new ArrayList<>();
    List<Double> firstCalls = new ArrayList<>();
    Series frozen =
        keep(
            "Frozen plugin",
            Series.of(
                3,
                () -> {
                  starts.add(fresh(Map.of()));
                  firstCalls.add(watch.allocations(holdfast.sockets().getFirst(), 1).max());
                  return watch.toList(
                      ALL,
                      new Faults(lab).freeze(holdfast.process("plugin")),
                      Duration.ofSeconds(15));
                }));
    Series start = new Series(starts);
    results.row(
        "Container start to first list, median of 3",
        "%.2f s".formatted(start.median() / 1000),
        "0.6 s",
        start.median() < 600);
    results.row(
        "First `Allocate`, worst of 3",
        "%.1f ms".formatted(Collections.max(firstCalls)),
        "10 ms",
        Collections.max(firstCalls) < 10);
    results.row(
        "Frozen to listed, worst of 3",
        "%.1f s".formatted(frozen.max() / 1000),
        "15 s",
        frozen.max() < 15_000);
  }

  void repairsAndMemory() {
    Instant deployed = Instant.now();
    var _ = fresh(Map.of());
    results.row(
        "RSS after the start",
        "plugin %.0f MiB, watchdog %.0f MiB"
            .formatted(watch.usage("plugin").rss(), watch.usage("watchdog").rss()),
        "70, 100",
        watch.usage("plugin").rss() <= 70 && watch.usage("watchdog").rss() <= 100);
    atRest(deployed);
    Series cuts = keep("Cut stream", work());
    results.row(
        "Cut stream to listed, 100 times",
        "median %.0f ms, p99 %.0f ms".formatted(cuts.median(), cuts.percentile(99)),
        "p99 100 ms",
        cuts.percentile(99) < 100);
    double first = watch.podPss();
    var _ = work();
    double second = watch.podPss();
    results.row(
        "PSS of both after 10,000 allocations and 100 repairs",
        "%.1f MiB (RSS %.0f and %.0f)"
            .formatted(first, watch.usage("plugin").rss(), watch.usage("watchdog").rss()),
        "130 MiB",
        first < 130);
    results.row(
        "The same after as many again",
        "%.1f MiB".formatted(second),
        "flat, to 3%",
        second < first * 1.03);
    double millicores = watch.millicoresAtRest(Duration.ofSeconds(60));
    results.row(
        "At rest after that work", "%.1f millicores".formatted(millicores), "5", millicores < 5);
    Series displaced =
        keep(
            "Displaced",
            Series.of(
                5,
                () ->
                    watch.toList(
                        Set.of(Holdfast.RDMA_A),
                        new Faults(lab).displaceUnseen(Holdfast.RDMA_A),
                        Duration.ofMillis(7300))));
    results.row(
        "Displaced with no trace in the folder, worst of 5",
        "%.1f s".formatted(displaced.max() / 1000),
        "6 s",
        displaced.max() < 6000);
  }

  /** The launchers tell the JVM that it has one processor; this tells it 64. */
  void manyProcessors() {
    List<Integer> threads = new ArrayList<>();
    List<Double> pss = new ArrayList<>();
    for (Map<String, String> variables :
        List.of(Map.<String, String>of(), Map.of("_JAVA_OPTIONS", "-XX:ActiveProcessorCount=64"))) {
      var _ = fresh(variables);
      Stopwatch.idle(Duration.ofSeconds(6));
      threads.add(watch.usage("plugin").threads() + watch.usage("watchdog").threads());
      pss.add(watch.podPss());
    }
    results.row(
        "64 visible processors",
        "%d threads and %.0f MiB, against %d and %.0f"
            .formatted(threads.get(1), pss.get(1), threads.get(0), pss.get(0)),
        "the same, to 3%",
        threads.get(1) <= threads.get(0) * 1.03 && pss.get(1) <= pss.get(0) * 1.03);
  }

  private void atRest(Instant deployed) {
    Stopwatch.idle(Duration.ofSeconds(15));
    Instant start = Instant.now();
    double millicores = watch.millicoresAtRest(Duration.ofSeconds(45));
    long requests = new Audit(lab).since(start).size();
    long watches = new Audit(lab).since(deployed).stream().filter(Audit.Request::open).count();
    results.row(
        "At rest, in the first minute",
        "%.1f millicores; %d API requests; %d watch".formatted(millicores, requests, watches),
        "5; no write; 1",
        millicores < 5 && requests == 0 && watches == 1);
  }

  private Series work() {
    var _ = watch.allocations(holdfast.sockets().getFirst(), CALLS);
    ProcessHandle plugin = holdfast.process("plugin");
    Series cuts = Series.of(100, () -> watch.cutStreams(plugin));
    Stopwatch.idle(Duration.ofSeconds(6));
    return cuts;
  }

  /** A 0 stays on the Node for ten seconds, so one read after each restart finds it. */
  private Series restarts(String name, AtomicInteger zeros) {
    return keep(
        name,
        Series.of(
            RESTARTS,
            () -> {
              double millis = watch.kubeletRestart(ALL);
              Map<String, String> allocatable =
                  new Kubelet(lab).node().get("status", "allocatable").textFields();
              zeros.addAndGet(
                  ALL.stream().allMatch(resource -> "1k".equals(allocatable.get(resource)))
                      ? 0
                      : 1);
              return millis;
            }));
  }

  private double fresh(Map<String, String> variables) {
    return watch.freshStart(Holdfast.rdma98(), variables, ALL);
  }

  private Series keep(String name, Series series) {
    recoveries.put(name, series);
    results.keep(name, series);
    return series;
  }
}
