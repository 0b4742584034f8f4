package dev.holdfast.e2e.soak;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.e2e.lab.Usage;
import dev.holdfast.e2e.lab.Wait;
import dev.holdfast.testkit.RdmaConfigs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;

/**
 * Bursts of overlapping faults on a real kubelet, with pods arriving: {@code SEED FAULTS
 * VERSION...}
 */
public final class Soak {
  static final Map<String, Integer> POOLS = Map.of("rdma/a", 100, "rdma/b", 100);
  private static final Map<String, Integer> ONE_OF_EACH = Map.of("rdma/a", 1, "rdma/b", 1);

  private final Lab lab;
  private final Holdfast holdfast;
  private final Pods pods;
  private final Random random;
  private final RandomFaults faults;
  private final Map<ProcessHandle, List<Usage>> usage = new LinkedHashMap<>();

  private Soak(Lab lab, long seed) {
    this.lab = lab;
    holdfast = new Holdfast(lab);
    pods = new Pods(lab);
    random = new Random(seed);
    faults = new RandomFaults(lab, random);
  }

  public static void main(String[] arguments) throws Exception {
    List<String> versions = List.of(arguments).subList(2, arguments.length);
    int each = Math.ceilDiv(Integer.parseInt(arguments[1]), versions.size());
    try (ExecutorService nodes = Executors.newCachedThreadPool()) {
      List<Future<String>> reports = new ArrayList<>();
      for (String version : versions) {
        long seed = Long.parseLong(arguments[0]) + reports.size();
        reports.add(
            nodes.submit(() -> {
              try (Lab lab = Lab.start(version)) {
                return run(
                    lab,
                    seed,
                    each,
                    line -> System.out.println(version + ", seed " + seed + ": " + line));
              }
            }));
      }
      for (int i = 0; i < reports.size(); i++) {
        System.out.println(versions.get(i) + ": " + reports.get(i).get());
      }
    }
  }

  /** Gives a summary. Throws at the first fault left unrepaired, lost pod or leak. */
  public static String run(Lab lab, long seed, int count, Consumer<String> progress) {
    return new Soak(lab, seed).run(count, progress);
  }

  private String run(int count, Consumer<String> progress) {
    holdfast.deploy(
        Map.of(
            "rdma.json",
            RdmaConfigs.file(
                RdmaConfigs.pool("a", 100, "ens24np0"), RdmaConfigs.pool("b", 100, "ens25np0"))),
        Map.of());
    String resident = pods.run(ONE_OF_EACH);
    while (faults.count() < count) {
      // At first no process is ended, so that a leak has time to show.
      boolean mayEndAProcess = faults.count() > count * 0.7;
      pods.create(ONE_OF_EACH);
      List<String> burst = new ArrayList<>();
      for (int left = random.nextInt(2, 9); left > 0; left--) {
        burst.add(faults.strike(mayEndAProcess));
        LockSupport.parkNanos(Duration.ofMillis(random.nextInt(120)).toNanos());
      }
      progress.accept(faults.count() + " " + burst);
      awaitRepair(resident);
    }
    if (!pods.isUndisturbed(resident)) {
      throw new AssertionError("a running pod was lost");
    }
    return faults.count() + " faults, all repaired " + faults.struck() + "; " + checkForLeaks();
  }

  private void awaitRepair(String resident) {
    try {
      Wait.until(
          "the counts, and a pod that starts",
          () ->
              new Kubelet(lab).lists(POOLS)
                  && pods.awaitVerdict(pods.create(ONE_OF_EACH))
                      .get("phase")
                      .text()
                      .equals("Running"));
    } catch (RuntimeException e) {
      throw new AssertionError("a fault was left unrepaired:\n" + holdfast.evidence(), e);
    }
    lab.kubectl("delete pods --wait=false --field-selector metadata.name!=" + resident);
    for (String program : List.of("plugin", "watchdog")) {
      holdfast.processes(program).stream()
          .filter(ProcessHandle::isAlive)
          .forEach(process ->
              usage.computeIfAbsent(process, _ -> new ArrayList<>()).add(Usage.of(process)));
    }
    if (holdfast.sockets().size() > 2 * 12 * POOLS.size()) {
      throw new AssertionError("sockets are leaking: " + holdfast.sockets());
    }
    // A new pod clears the kubelet's restart back-off, which would otherwise grow to five minutes.
    if (holdfast.pods().size() == 1
        && holdfast.restarts("plugin") + holdfast.restarts("watchdog") > 0) {
      lab.kubectl("delete pod -n kube-system " + holdfast.pod());
      holdfast.awaitRollout();
    }
  }

  /**
   * Repairs hold sockets for a few seconds, so it is the lowest reading of each third that must not
   * rise.
   */
  private String checkForLeaks() {
    List<String> summaries = new ArrayList<>();
    for (List<Usage> samples : usage.values()) {
      int third = samples.size() / 3;
      if (third >= 5) {
        List<Usage> middle = samples.subList(third, 2 * third);
        List<Usage> last = samples.subList(2 * third, samples.size());
        summaries.add(
            compare("descriptors", middle, last, Usage::descriptors, 16)
                + ", "
                + compare("threads", middle, last, Usage::threads, 3)
                + ", "
                + compare("MiB RSS", middle, last, Usage::rss, 5));
      }
    }
    return "middle and last third of each long-lived process: " + summaries;
  }

  private static String compare(
      String what, List<Usage> middle, List<Usage> last, ToDoubleFunction<Usage> value, int slack) {
    double before = middle.stream().mapToDouble(value).min().orElseThrow();
    double after = last.stream().mapToDouble(value).min().orElseThrow();
    String text = "%.0f to %.0f %s".formatted(before, after, what);
    if (after > before + slack) {
      throw new AssertionError("a leak: " + text);
    }
    return text;
  }
}
