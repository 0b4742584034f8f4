package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.CpuLoad;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Kubelet restarts, for Holdfast and a minimal plugin in turn, so that a change in the machine's
 * speed hits both. The one that is not measured is stopped with a signal.
 */
record KubeletRestarts(Lab lab, Results results, MinimalPlugin baseline) {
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

  static void measure(Lab lab, Results results, Consumer<KubeletRestarts> part) {
    try (MinimalPlugin baseline = MinimalPlugin.deploy(lab)) {
      part.accept(new KubeletRestarts(lab, results, baseline));
    }
  }

  void onAnIdleNode() {
    List<String> runs = new ArrayList<>();
    List<Double> all = new ArrayList<>();
    boolean met = true;
    int zeros = 0;
    int baselineZeros = 0;
    for (int run = 0; run < RUNS; run++) {
      Subject holdfast = newPod();
      Subject other = new Subject(List.of(baseline.process()));
      alternate(RESTARTS, holdfast, other);
      runs.add("%.1f against %.1f ms".formatted(holdfast.median(), other.median()));
      met &= holdfast.median() <= 1.1 * other.median();
      all.addAll(holdfast.millis);
      zeros += holdfast.zeros;
      baselineZeros += other.zeros;
      results.keep("Kubelet restart, a minimal plugin, run " + (run + 1), new Series(other.millis));
    }
    results.recovery("Kubelet restart", new Series(all));
    results.row(
        "New `kubelet.sock` to listed, against a minimal plugin, medians of " + RESTARTS,
        String.join("; ", runs),
        "1.1 times as long, in each run",
        met);
    results.row(
        "Restarts after which the Node showed 0, of " + all.size(),
        zeros + " against " + baselineZeros,
        "none",
        zeros == 0);
  }

  void onABusyNode() {
    Subject holdfast = newPod();
    Subject other = new Subject(List.of(baseline.process()));
    try (CpuLoad _ = new CpuLoad(BUSY_PROCESSES)) {
      alternate(BUSY_RESTARTS, holdfast, other);
      results.row(
          "Kubelet restart beside four busy processes, against a minimal plugin, medians of "
              + BUSY_RESTARTS,
          "%.0f against %.0f ms; the Node showed 0 after %d, against %d"
              .formatted(holdfast.median(), other.median(), holdfast.zeros, other.zeros),
          "no worse",
          holdfast.median() <= other.median() && holdfast.zeros <= other.zeros);
    }
  }

  private Subject newPod() {
    new Stopwatch(lab).deploy(Holdfast.rdma98());
    Holdfast holdfast = new Holdfast(lab);
    return new Subject(List.of(holdfast.process("plugin"), holdfast.process("watchdog")));
  }

  private void alternate(int count, Subject holdfast, Subject other) {
    for (int i = 0; i < count; i++) {
      restart(other, holdfast);
      restart(holdfast, other);
    }
    other.processes.forEach(new Faults(lab)::thaw);
  }

  private void restart(Subject measured, Subject other) {
    Kubelet kubelet = new Kubelet(lab);
    Faults faults = new Faults(lab);
    Set<String> resources = Holdfast.RDMA_98.keySet();
    other.processes.reversed().forEach(faults::freeze);
    lab.stopComponent("kubelet");
    measured.processes.stream().filter(ProcessHandle::isAlive).forEach(faults::thaw);
    measured.millis.add(
        new Stopwatch(lab).toList(resources, kubelet.start(), Duration.ofMillis(900)));
    // The kubelet leaves a 0 on the Node for ten seconds, so one read finds it.
    measured.zeros += resources.stream().anyMatch(name -> kubelet.allocatable(name) == 0) ? 1 : 0;
  }
}
