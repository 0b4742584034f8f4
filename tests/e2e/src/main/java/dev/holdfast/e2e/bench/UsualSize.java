package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.Audit;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Usage;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;

/** The start, the repairs and the cost of four pools of 1,000. */
final class UsualSize {
  private static final Set<String> ALL = Holdfast.RDMA_98.keySet();
  private static final int CALLS = 10_000;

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

  /** Each round has a new pod, so that no restart back-off is measured. */
  void startAndFreeze() {
    List<Double> starts = new ArrayList<>();
    List<Double> firstCalls = new ArrayList<>();
    Series frozen =
        results.recovery(
            "Frozen plugin",
            Series.of(
                3,
                () -> {
                  starts.add(fresh(Map.of()));
                  firstCalls.add(watch.allocations(holdfast.sockets().getFirst(), "7", 1).max());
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
    Series cuts = results.recovery("Cut stream", work());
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
        "108 MiB",
        first <= 108);
    results.row(
        "The same after as many again",
        "%.1f MiB".formatted(second),
        "flat, to 3%",
        second < first * 1.03);
  }

  /** The competitor exits at once, or after the watchdog has seen it, at any point of the poll. */
  void displaced() {
    Faults faults = new Faults(lab);
    displaced("Displaced with no trace in the directory", faults::displaceUnseen);
    displaced("Displaced through plugins_registry", faults::displaceThroughRegistry);
    displacedAtRest(faults);
  }

  /** The competitor has the same three IDs, so only the watchdog's poll can find its exit. */
  private void displacedAtRest(Faults faults) {
    watch.deploy(Map.of("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 3, "ens24np0"))));
    List<Double> millis = new ArrayList<>();
    for (int lifetime : List.of(42, 44, 46)) {
      Instant exited =
          faults.displaceThroughRegistry(
              "rdma/a", () -> Stopwatch.idle(Duration.ofSeconds(lifetime)));
      millis.add(watch.toList(Set.of("rdma/a"), exited, Duration.ZERO));
    }
    double worst = Collections.max(millis);
    results.row(
        "Displaced at rest by a plugin with the same IDs, worst of 3",
        "%.1f s".formatted(worst / 1000),
        "6 s",
        worst <= 6000);
  }

  private void displaced(String name, BiFunction<String, Runnable, Instant> displace) {
    var _ = fresh(Map.of());
    List<Double> millis = new ArrayList<>();
    for (int lifetime : List.of(0, 0, 200, 700, 1500, 2500, 3500)) {
      Instant exited =
          displace.apply(Holdfast.RDMA_A, () -> Stopwatch.idle(Duration.ofMillis(lifetime)));
      millis.add(watch.toList(Set.of(Holdfast.RDMA_A), exited, Duration.ZERO));
      // While an alert is open the watchdog looks more often, and backs off between its repairs.
      Wait.until("no alert", () -> holdfast.alerts().equals(Optional.of(List.of())));
      Stopwatch.idle(Duration.ofSeconds(2));
    }
    double worst = results.recovery(name, new Series(millis)).max();
    results.row(
        name + ", worst of " + millis.size(),
        "%.1f s".formatted(worst / 1000),
        "1.5 s",
        worst <= 1500);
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
    Stopwatch.idle(
        Duration.between(Instant.now(), Usage.started(holdfast.process("plugin")).plusSeconds(60)));
    Instant start = Instant.now();
    double millicores = watch.millicoresAtRest(Duration.ofSeconds(60));
    long requests = new Audit(lab).since(start).size();
    long watches = new Audit(lab).since(deployed).stream().filter(Audit.Request::open).count();
    results.row(
        "At rest, in the second minute",
        "%.1f millicores".formatted(millicores),
        "3",
        millicores <= 3);
    results.row(
        "API load in that minute",
        "%d requests; %d watch".formatted(requests, watches),
        "none; 1",
        requests == 0 && watches == 1);
  }

  private Series work() {
    var _ = watch.allocations(holdfast.sockets().getFirst(), "7", CALLS);
    ProcessHandle plugin = holdfast.process("plugin");
    Series cuts = Series.of(100, () -> watch.cutStreams(plugin));
    Stopwatch.idle(Duration.ofSeconds(6));
    return cuts;
  }

  private double fresh(Map<String, String> variables) {
    return watch.freshStart(Holdfast.rdma98(), variables, ALL);
  }
}
