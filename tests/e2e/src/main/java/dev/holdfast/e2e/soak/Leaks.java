package dev.holdfast.e2e.soak;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.e2e.lab.Usage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Requires that the threads, memory and descriptors of Holdfast's processes do not grow. */
final class Leaks {
  // A JVM grows by up to 10 MiB over its first faults, as it loads and compiles their code.
  static final int WARM_UP = 30;

  private final Lab lab;
  private final Holdfast holdfast;
  private final SoakConfig config;
  private final SoakChecks checks;
  private final Map<ProcessHandle, List<Usage>> usage = new LinkedHashMap<>();
  private final Map<ProcessHandle, List<Usage>> afterRestarts = new LinkedHashMap<>();

  Leaks(Lab lab, SoakConfig config, SoakChecks checks) {
    this.lab = lab;
    this.config = config;
    this.checks = checks;
    holdfast = new Holdfast(lab);
  }

  void measure() {
    addReadings(usage);
    if (holdfast.sockets().size() > 2 * 12 * config.counts().size()) {
      throw new AssertionError("sockets are leaking: " + holdfast.sockets());
    }
  }

  /**
   * The plugin keeps up to twelve sockets of a resource open, because closing one can take the
   * devices away. So this restarts the kubelet first, after which their number is always the same.
   */
  void countDescriptors() {
    new Kubelet(lab).restart(false);
    checks.until("the lists after a restart", () -> new Kubelet(lab).lists(config.counts()));
    // Until the kubelet has had its first pods, it counts the devices of deleted ones as taken.
    new Pods(lab).proveStarts(Map.of(Holdfast.RDMA_A, 1));
    addReadings(afterRestarts);
  }

  /** Returns a summary, or throws if there is a leak. */
  String check() {
    List<String> summaries = new ArrayList<>();
    for (List<Usage> all : usage.values()) {
      if (all.size() >= WARM_UP + 20) {
        List<Usage> warm = all.subList(WARM_UP, all.size());
        summaries.add(compare("threads", warm, Usage::threads, 3));
        summaries.add(compare("MiB RSS", warm, Usage::rss, 5));
      }
    }
    for (List<Usage> all : afterRestarts.values()) {
      if (all.size() >= 2) {
        summaries.add(compare("descriptors", all, Usage::descriptors, 8));
      }
    }
    return summaries.isEmpty()
        ? "no process lived long enough to show a leak"
        : "both halves of each process's life after its warm-up: " + summaries;
  }

  private void addReadings(Map<ProcessHandle, List<Usage>> readings) {
    for (String program : List.of("plugin", "watchdog")) {
      holdfast.processes(program).stream()
          .filter(ProcessHandle::isAlive)
          .forEach(process ->
              readings.computeIfAbsent(process, _ -> new ArrayList<>()).add(Usage.of(process)));
    }
  }

  /**
   * A repair takes more for a moment, so it is the lowest reading of each half that must not rise.
   */
  private static String compare(
      String what, List<Usage> readings, ToDoubleFunction<Usage> value, int slack) {
    int half = readings.size() / 2;
    double before = readings.stream().limit(half).mapToDouble(value).min().orElseThrow();
    double after = readings.stream().skip(half).mapToDouble(value).min().orElseThrow();
    String text = "%.0f to %.0f %s".formatted(before, after, what);
    if (after > before + slack) {
      throw new AssertionError("a leak: " + text);
    }
    return text;
  }
}
