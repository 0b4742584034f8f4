package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.e2e.lab.Usage;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * How fast the Node follows the kubelet with WATCHDOG_SYNC_ALLOCATABLE, and which pods still fail.
 */
record Allocatable(Lab lab, Results results) {
  private static final String GPU = "vendor.example/gpu";
  private static final Duration ARRIVALS = Duration.ofMillis(600);
  private static final Duration ALLOWED = Duration.ofMillis(500);

  /**
   * One loss: how long the Node took to show it and its end, and when each failed pod was created.
   */
  private record Round(Duration down, Duration up, int pods, List<Duration> failedAfter) {}

  void run() {
    lab.reset();
    Holdfast holdfast = new Holdfast(lab);
    Helm helm = Helm.withChartOf(lab, Lab.build());
    try (OtherPlugin vendor = OtherPlugin.serving(lab.pluginDir().resolve("gpu.sock"), GPU, 100)) {
      helm.install("holdfast", Holdfast.rdma98(), "--set watchdog.expect={" + GPU + "=100}");
      holdfast.awaitRollout();
      report(
          "another vendor's plugin away for 8 s",
          Stream.generate(() ->
                  round(
                      GPU,
                      () -> {
                        vendor.endStreams();
                        CompletableFuture.delayedExecutor(8, TimeUnit.SECONDS)
                            .execute(vendor::register);
                      }))
              .limit(5)
              .toList());
      atRest(holdfast.process("watchdog"), lab.processes("kubelet --config").getFirst());
      report(
          "Holdfast's plugin killed",
          Stream.generate(
                  () -> {
                    ProcessHandle plugin = holdfast.process("plugin");
                    return round(Holdfast.RDMA_A, plugin::destroyForcibly);
                  })
              .limit(3)
              .toList());
    }
    helm.run("uninstall holdfast");
    lab.reset();
  }

  private Round round(String resource, Runnable fault) {
    Kubelet kubelet = new Kubelet(lab);
    Pods pods = new Pods(lab);
    Wait.until("the Node to show it", () -> kubelet.allocatable(resource) > 0);
    Map<String, Instant> created = new ConcurrentHashMap<>();
    Instant lost;
    Duration down;
    Duration up;
    try (ScheduledExecutorService arrivals = Executors.newSingleThreadScheduledExecutor()) {
      var _ =
          arrivals.scheduleAtFixedRate(
              () -> created.put(pods.schedule(Map.of(resource, 1)), Instant.now()),
              ThreadLocalRandom.current().nextLong(ARRIVALS.toMillis()),
              ARRIVALS.toMillis(),
              TimeUnit.MILLISECONDS);
      lost = Instant.now();
      fault.run();
      Wait.until(
          "the Node to show 0", Duration.ofMillis(10), () -> kubelet.allocatable(resource) == 0);
      down = Duration.between(lost, Instant.now());
      Wait.until(
          "the Node to show it", Duration.ofMillis(20), () -> kubelet.allocatable(resource) > 0);
      Instant shown = Instant.now();
      up = Duration.between(lost.plus(kubelet.timeToList(List.of(resource), lost)), shown);
    }
    List<Duration> failed =
        created.keySet().stream()
            .filter(pod -> pods.awaitAdmission(pod).get("phase").text().equals("Failed"))
            .map(pod -> Duration.between(lost, created.get(pod)))
            .toList();
    pods.deleteAll();
    return new Round(down, up, created.size(), failed);
  }

  private void report(String fault, List<Round> rounds) {
    Series down = new Series(rounds.stream().map(round -> Series.millis(round.down())).toList());
    Series up = new Series(rounds.stream().map(round -> Series.millis(round.up())).toList());
    results.keep("Node at 0, " + fault, down);
    results.row(
        "Node in step, %s, worst of %d".formatted(fault, rounds.size()),
        "0 after %.0f ms; back after %.0f ms".formatted(down.max(), up.max()),
        "500 ms",
        Math.max(down.max(), up.max()) <= ALLOWED.toMillis());
    List<Duration> failed = rounds.stream().flatMap(round -> round.failedAfter().stream()).toList();
    long late = failed.stream().filter(after -> after.compareTo(ALLOWED) > 0).count();
    results.row(
        "Pods that failed meanwhile",
        "%d of %d; %d of them created over 0.5 s after the loss"
            .formatted(failed.size(), rounds.stream().mapToInt(Round::pods).sum(), late),
        "none after 0.5 s",
        late == 0);
  }

  private void atRest(ProcessHandle watchdog, ProcessHandle kubelet) {
    Duration span = Duration.ofSeconds(20);
    List<Usage> before = Stream.of(watchdog, kubelet).map(Usage::of).toList();
    LockSupport.parkNanos(span.toNanos());
    results.row(
        "At rest with another vendor's resource guarded",
        "watchdog %.0f millicores; kubelet %.0f"
            .formatted(
                1e3
                    * (Usage.of(watchdog).cpuNanos() - before.getFirst().cpuNanos())
                    / span.toNanos(),
                1e3
                    * (Usage.of(kubelet).cpuNanos() - before.getLast().cpuNanos())
                    / span.toNanos()));
  }
}
