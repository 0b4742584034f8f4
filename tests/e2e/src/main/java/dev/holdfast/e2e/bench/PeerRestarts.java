package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Kubelet restarts with Holdfast and a real SR-IOV plugin side by side, each with 64 VFs. */
record PeerRestarts(Lab lab, Results results) {
  private static final String PREFIX = "holdfast.example";
  private static final int RUNS = 3;
  private static final int RESTARTS = 15;
  // The watchdog has then sent its events about the last restart.
  private static final Duration PAUSE = Duration.ofSeconds(6);

  void run(Path program) {
    Stopwatch watch = new Stopwatch(lab);
    List<String> runs = new ArrayList<>();
    List<Double> all = new ArrayList<>();
    boolean met = true;
    try (SriovPlugin peer = SriovPlugin.deploy(lab, program)) {
      peer.reportCosts(results);
      for (int run = 1; run <= RUNS; run++) {
        watch.deploy(Map.of("sriov.json", SriovPlugin.configForHoldfast(PREFIX)));
        Series own = new Series(new ArrayList<>());
        Series peers = new Series(new ArrayList<>());
        for (int i = 0; i < RESTARTS; i++) {
          Instant socket = new Kubelet(lab).restart(false);
          own.values().add(watch.toList(SriovPlugin.counts(PREFIX).keySet(), socket, PAUSE));
          peers
              .values()
              .add(
                  watch.toList(
                      SriovPlugin.counts(SriovPlugin.PREFIX).keySet(), socket, Duration.ZERO));
        }
        runs.add("%.0f against %.0f ms".formatted(own.median(), peers.median()));
        met &= own.median() <= peers.median();
        all.addAll(own.values());
        results.keep("Kubelet restart, the SR-IOV plugin, run " + run, peers);
      }
    }
    results.recovery("Kubelet restart", new Series(all));
    results.row(
        "New `kubelet.sock` to listed, against the SR-IOV plugin, medians of " + RESTARTS,
        String.join("; ", runs),
        "no slower, in each run",
        met);
  }
}
