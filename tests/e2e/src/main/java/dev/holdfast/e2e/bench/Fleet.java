package dev.holdfast.e2e.bench;

import dev.holdfast.common.time.Durations;
import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.e2e.lab.ReleaseArchive;
import dev.holdfast.e2e.lab.StandInNodes;
import dev.holdfast.e2e.lab.Usage;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** A label's effect on one real node, ten status commands at once, and a view of 300 stand-ins. */
record Fleet(Lab lab, Results results) {
  private static final int NODES = 300;
  private static final String POOL = "rdma/a";

  void run() throws Exception {
    Holdfast holdfast = new Holdfast(lab);
    holdfast.remove();
    holdfast.deploy(
        Map.of(
            "base.json", RdmaConfigs.file(RdmaConfigs.pool("a", 500, "ens24np0")),
            "canary.json",
                RdmaConfigs.fileFor(
                    Map.of("canary", "1"), RdmaConfigs.pool("a", 1000, "ens25np0"))),
        Map.of());
    relabel(holdfast);
    tenAtOnce(holdfast);
    String page = holdfast.page("/status?output=summary");
    holdfast.remove();
    // The controllers would spend the processors on Nodes that send no heartbeat.
    lab.stopComponent("controllers");
    ReleaseArchive archive = ReleaseArchive.unpack(lab);
    for (int frozen : List.of(0, NODES / 10, NODES)) {
      view(archive, page, frozen);
    }
    lab.startComponent("controllers");
  }

  private void relabel(Holdfast holdfast) {
    Kubelet kubelet = new Kubelet(lab);
    kubelet.awaitCounts(Map.of(POOL, 500));
    Duration longest = Duration.ZERO;
    try (Churn churn = Churn.paced(lab, POOL)) {
      for (int move = 1; move <= 20; move++) {
        churn.awaitNewPod();
        Instant start = Instant.now();
        kubelet.labelNode("canary", Integer.toString(move % 2));
        kubelet.awaitCounts(Map.of(POOL, 500 + 500 * (move % 2)));
        longest = Durations.max(longest, Duration.between(start, Instant.now()));
      }
      holdfast.awaitEventsSent();
      results.row(
          "A label to the kubelet's new count, 20 times",
          "at most %d ms; %d pods started, %d failed; %d Warnings; %d restarts"
              .formatted(
                  longest.toMillis(),
                  churn.started(),
                  churn.failures().size(),
                  new Events(lab).warnings().size(),
                  holdfast.restarts("plugin") + holdfast.restarts("watchdog")));
    }
    new Pods(lab).deleteAll();
  }

  /** A frozen watchdog makes all ten wait, so that they are sure to be there at the same time. */
  private void tenAtOnce(Holdfast holdfast) {
    Faults faults = new Faults(lab);
    ProcessHandle watchdog = holdfast.process("watchdog");
    faults.freeze(watchdog);
    try (ExecutorService callers = Executors.newVirtualThreadPerTaskExecutor()) {
      IntStream.range(0, 10).forEach(_ -> callers.execute(() -> holdfast.command("status")));
      Wait.until("ten commands", () -> lab.processes("/etc/watchdog.args").size() == 11);
      Stopwatch.idle(Duration.ofSeconds(3));
      List<ProcessHandle> all = lab.processes("/etc/watchdog.args");
      double pss = all.stream().mapToDouble(process -> Usage.of(process).pss()).sum();
      faults.thaw(watchdog);
      results.row(
          "The watchdog and " + (all.size() - 1) + " status commands",
          "%.0f MiB PSS".formatted(pss));
    }
  }

  private void view(ReleaseArchive archive, String page, int frozen) {
    try (StandInNodes fleet = new StandInNodes(lab)) {
      // Several servers, because one has a short queue of connections.
      int[] ports = IntStream.range(0, 20).map(_ -> fleet.serve("status", page)).toArray();
      int stuck = fleet.frozen();
      IntStream.range(0, NODES)
          .forEach(i -> fleet.add("n" + i, i < frozen ? stuck : ports[i % ports.length]));
      Instant start = Instant.now();
      String out = archive.run("kubectl holdfast -l stand-in").out();
      results.row(
          "kubectl holdfast, " + frozen + " of " + NODES + " pods frozen",
          Durations.format(Duration.between(start, Instant.now()))
              + "; "
              + out.lines()
                  .filter(line -> line.startsWith(NODES + " nodes"))
                  .findFirst()
                  .orElse(out));
    }
  }
}
