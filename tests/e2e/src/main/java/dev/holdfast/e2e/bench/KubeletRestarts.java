package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.CpuLoad;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Kubelet restarts, for Holdfast and a minimal plugin in turn, so that a change in the machine's
 * speed hits both. The one that is not measured is stopped with a signal.
 */
record KubeletRestarts(Lab lab, Results results) {
  private static final Set<String> ALL = Holdfast.RDMA_98.keySet();
  private static final int RUNS = 3;
  private static final int RESTARTS = 34;
  private static final int BUSY_RESTARTS = 12;
  private static final int BUSY_PROCESSES = 4;

  private static final class Subject {
    final List<ProcessHandle> processes;
    final List<Double> millis = new ArrayList<>();
    int zeros;

    Subject(List<ProcessHandle> processes) {
      this.processes = processes;
    }

    double median() {
      return new Series(millis).median();
    }
  }

  void onAnIdleNode() {
    List<String> runs = new ArrayList<>();
    List<Double> all = new ArrayList<>();
    boolean met = true;
    int zeros = 0;
    int baselineZeros = 0;
    try (MinimalPlugin minimal = MinimalPlugin.deploy(lab)) {
      for (int run = 0; run < RUNS; run++) {
        Subject holdfast = newPod();
        Subject baseline = new Subject(List.of(minimal.process()));
        alternate(RESTARTS, holdfast, baseline);
        runs.add(
            "%.0f against %.0f ms, %.2f times"
                .formatted(
                    holdfast.median(), baseline.median(), holdfast.median() / baseline.median()));
        met &= holdfast.median() <= 1.1 * baseline.median();
        all.addAll(holdfast.millis);
        zeros += holdfast.zeros;
        baselineZeros += baseline.zeros;
        results.keep(
            "Kubelet restart, a minimal plugin, run " + (run + 1), new Series(baseline.millis));
      }
    }
    results.recovery("Kubelet restart", new Series(all));
    results.row(
        "New `kubelet.sock` to listed, against a minimal plugin, medians of " + RESTARTS,
        String.join("; ", runs),
        "1.1 times in each run",
        met);
    results.row(
        "Restarts after which the Node showed 0, of " + all.size(),
        zeros + "; the minimal plugin " + baselineZeros,
        "none",
        zeros == 0);
  }

  void onABusyNode() {
    try (MinimalPlugin minimal = MinimalPlugin.deploy(lab)) {
      Subject holdfast = newPod();
      Subject baseline = new Subject(List.of(minimal.process()));
      try (CpuLoad _ = new CpuLoad(BUSY_PROCESSES)) {
        alternate(BUSY_RESTARTS, holdfast, baseline);
        results.row(
            "The same beside four busy processes, medians of " + BUSY_RESTARTS,
            "%.0f against %.0f ms; the Node showed 0 after %d, against %d"
                .formatted(holdfast.median(), baseline.median(), holdfast.zeros, baseline.zeros),
            "no worse than a minimal plugin",
            holdfast.median() <= baseline.median() && holdfast.zeros <= baseline.zeros);
      }
    }
  }

  private Subject newPod() {
    new Stopwatch(lab).deploy(Holdfast.rdma98());
    Holdfast holdfast = new Holdfast(lab);
    return new Subject(List.of(holdfast.process("plugin"), holdfast.process("watchdog")));
  }

  private void alternate(int count, Subject holdfast, Subject baseline) {
    for (int i = 0; i < count; i++) {
      restart(baseline, holdfast);
      restart(holdfast, baseline);
    }
    baseline.processes.forEach(new Faults(lab)::thaw);
  }

  private void restart(Subject measured, Subject other) {
    Kubelet kubelet = new Kubelet(lab);
    Faults faults = new Faults(lab);
    other.processes.reversed().forEach(faults::freeze);
    lab.stopComponent("kubelet");
    measured.processes.stream().filter(ProcessHandle::isAlive).forEach(faults::thaw);
    measured.millis.add(new Stopwatch(lab).toList(ALL, kubelet.start(), Duration.ofMillis(900)));
    // A 0 stays on the Node for ten seconds, so one read finds it.
    Map<String, String> allocatable = kubelet.node().get("status", "allocatable").textFields();
    measured.zeros += ALL.stream().allMatch(name -> "1k".equals(allocatable.get(name))) ? 0 : 1;
  }
}
