package dev.holdfast.e2e.soak;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.e2e.lab.BootUnit;
import dev.holdfast.e2e.lab.ContainerSpecs;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.testkit.Samples;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Bursts of overlapping faults on a real kubelet, with pods arriving: {@code SEED FAULTS KINDS
 * NODES VERSION...}
 */
public final class Soak {
  // A link must stay down for 3 s to count, and the kubelet must bring an edit to the pod.
  private static final Duration TO_SHOW = Duration.ofSeconds(8);

  private static final Map<String, Integer> ONE_OF_EACH = Map.of("rdma/a", 1, "rdma/b", 1);

  private final Lab lab;
  private final Holdfast holdfast;
  private final Pods pods;
  private final boolean optIns;
  private final Random random;
  private final SoakConfig config;
  private final SoakChecks checks;
  private final FrozenPlugins frozen;
  private final Contests contests;
  private final RandomFaults faults;
  private final Leaks leaks;
  private int kept;

  private Soak(Lab lab, long seed, Set<RandomFaults.Kind> kinds) {
    // A released image may not have them.
    optIns = seed % 2 == 1 && Lab.build().equals(Samples.root());
    this.lab = lab;
    holdfast = new Holdfast(lab);
    pods = new Pods(lab);
    random = new Random(seed);
    config = new SoakConfig(lab, optIns);
    checks = new SoakChecks(lab, config);
    leaks = new Leaks(lab, config, checks);
    frozen = new FrozenPlugins(config);
    contests = new Contests(lab, random, config, checks);
    faults = new RandomFaults(lab, random, config, frozen, contests, kinds);
    if (kinds.stream().anyMatch(RandomFaults.Kind::isContest)) {
      config.contested.reset();
    }
  }

  public static void main(String[] arguments) throws Exception {
    List<String> versions = List.of(arguments).subList(4, arguments.length);
    Set<RandomFaults.Kind> kinds = EnumSet.allOf(RandomFaults.Kind.class);
    if (!arguments[2].equals("all")) {
      kinds.retainAll(
          Stream.of(arguments[2].toUpperCase(Locale.ROOT).split(",", -1))
              .map(RandomFaults.Kind::valueOf)
              .toList());
    }
    int each = Math.ceilDiv(Integer.parseInt(arguments[1]), versions.size());
    try (ExecutorService nodes = Executors.newFixedThreadPool(Integer.parseInt(arguments[3]))) {
      List<Future<?>> runs = new ArrayList<>();
      for (String version : versions) {
        long seed = Long.parseLong(arguments[0]) + runs.size();
        runs.add(
            nodes.submit(() -> {
              try (Lab lab = Lab.start(version)) {
                Soak soak = new Soak(lab, seed, kinds);
                try {
                  Consumer<String> print =
                      line -> System.out.println(version + ", seed " + seed + ": " + line);
                  print.accept(soak.run(each, print));
                } catch (RuntimeException | AssertionError e) {
                  System.out.println(
                      version + ", seed " + seed + " failed: " + e + "\n" + soak.diagnostics());
                  throw e;
                }
              }
            }));
      }
      for (Future<?> run : runs) {
        var _ = run.get();
      }
      System.out.println("All " + runs.size() + " runs passed");
    }
  }

  /** The checks name pods, so this starts with what each has asked for. */
  private String diagnostics() {
    String columns = "-ocustom-columns=POD:.metadata.name,ASKS:..limits,UID:.metadata.uid";
    return lab.attempt("", "kubectl", "get", "pods", columns).out()
        + String.join("", holdfast.pages("/status"))
        + holdfast.diagnostics();
  }

  /** Returns a summary. Throws at the first broken promise, lost pod or leak. */
  private String run(int count, Consumer<String> progress) {
    new Faults(lab).mountSmallStateDirectory();
    if (optIns) {
      Helm.withChartOf(lab, Lab.build())
          .install(
              "holdfast",
              config.files(false),
              BootUnit.ENABLED
                  + " --set"
                  + " cpuPinning.enabled=true,nodeCondition.enabled=true,watchdog.syncAllocatable=true,nodeCondition.admissionPolicy=false,watchdog.nodeGrace="
                  + Durations.format(SoakChecks.GRACE));
      holdfast.awaitRollout();
    } else {
      holdfast.deploy(
          config.files(false), Map.of("WATCHDOG_NODE_GRACE", Durations.format(SoakChecks.GRACE)));
    }
    String resident = pods.run(ONE_OF_EACH);
    while (faults.count() < count) {
      // At first no process is ended, so that a leak has time to show.
      boolean mayEndAProcess = faults.count() > count * 0.45;
      List<RandomFaults.Kind> kinds =
          Stream.generate(() -> faults.draw(mayEndAProcess)).limit(random.nextInt(2, 13)).toList();
      contests.prepare(kinds);
      pods.create(ONE_OF_EACH);
      List<String> burst = new ArrayList<>();
      for (RandomFaults.Kind kind : kinds) {
        burst.add(faults.inject(kind));
        checks.check();
        if (!mayEndAProcess) {
          leaks.measure();
        }
      }
      progress.accept(faults.count() + " " + burst);
      checks.until("each frozen plugin to have a watchdog", frozen::killUnwatched);
      if (faults.needCorrection()) {
        outlast();
        new LastingFaults(lab, checks, faults)
            .awaitEffects(
                kinds.stream()
                    .filter(kind -> burst.contains(kind.name()))
                    .collect(Collectors.toSet()));
      }
      awaitRepair(resident);
      awaitNoAlarm();
      resident = checkResident(resident, burst);
      if (!mayEndAProcess && faults.count() >= Leaks.WARM_UP) {
        leaks.countDescriptors();
      }
      leaks.measure();
    }
    return faults.count()
        + " faults, all repaired "
        + faults.struck()
        + "; "
        + faults.crashesAndChanges()
        + " were crashes, reboots, rollouts or config changes"
        + "; "
        + contests.summary()
        + "; "
        + Text.count(frozen.killed(), "frozen plugin")
        + " had no watchdog and needed an operator"
        + (optIns
            ? "; with the opt-ins, and a pod kept through "
                + Text.count(kept, "burst")
                + " with a reboot; "
            : "; ")
        + leaks.check();
  }

  /**
   * Leaves the faults in place until each has shown, while pods ask for the devices that have moved
   * or are contested.
   */
  private void outlast() {
    Instant since = Instant.now();
    checks.until("the faults to show", () -> Durations.elapsed(since, TO_SHOW, Instant.now()));
    Map<String, Integer> moved =
        SoakConfig.resourcesOf(SoakConfig.POOLS.get(config.holder)).stream()
            .collect(Collectors.toMap(name -> name, _ -> 2));
    checks.until("a pod's admission", () -> pods.awaitAdmission(pods.create(moved)).isPresent());
    if (contests.isOpen()) {
      checks.until("the config to reach the plugin", this::deliverConfig);
    }
    checks.until("each resource to be usable or to have an alarm", checks::check);
    if (contests.isOpen()) {
      contests.contend();
    }
  }

  /** An edit is lost if the API server was away, so this makes it again. */
  private boolean deliverConfig() {
    if (config.isDelivered()) {
      return true;
    }
    config.apply();
    return false;
  }

  /** Returns the pod that runs from now on. */
  private String checkResident(String resident, List<String> burst) {
    if (pods.isUndisturbed(resident)) {
      return resident;
    }
    Predicate<String> has =
        kinds -> burst.stream().anyMatch(name -> name.matches("(" + kinds + ").*"));
    // A kubelet that starts fails a pod whose device is not listed, and whose container does not
    // run.
    boolean unlisted =
        has.test("LINK_DOWN|UNPLUG_ADAPTER|RESIZE|KILL_PLUGIN|FREEZE_PLUGIN|BAD_ROLLOUT");
    if (optIns && has.test("REBOOT") && !unlisted) {
      checks.until(
          "the pod to run again",
          () -> !pods.failed().contains(resident) && pods.containerId(resident).isPresent());
      kept++;
    } else if (!has.test("REBOOT") && !(unlisted && has.test("STOP_KUBELET|KILL_KUBELET"))) {
      throw new AssertionError("a running pod was lost");
    }
    return pods.run(ONE_OF_EACH);
  }

  private void awaitRepair(String resident) {
    checks.until(
        "the corrections",
        () -> {
          faults.correct();
          lab.kubectl("delete pods --wait=false --field-selector metadata.name!=" + resident);
          return true;
        });
    Map<String, Integer> counts = config.counts();
    Map<String, Integer> oneOfEach = new TreeMap<>(counts);
    oneOfEach.replaceAll((_, _) -> 1);
    checks.until(
        "one pod for each release, the counts, and a pod that starts",
        () -> {
          config.releases().forEach(this::endBackOff);
          if (!config.releases().stream().allMatch(Holdfast::isRolledOut)
              || !config.isDelivered()
              || !new Kubelet(lab).lists(counts)) {
            return false;
          }
          String pod = pods.create(oneOfEach);
          boolean runs =
              pods.awaitAdmission(pod).get("phase").text().equals("Running")
                  && (!optIns || isPinned(pod));
          lab.kubectl("delete pod " + pod);
          return runs;
        });
  }

  private boolean isPinned(String pod) {
    return !Set.of("", SoakConfig.DEFAULT_CPUS).contains(new ContainerSpecs(lab).cpuset(pod));
  }

  private void awaitNoAlarm() {
    checks.until(
        "the alarms to end with their faults",
        () -> {
          // Without a request for its status, the watchdog tests its writes only every five
          // minutes.
          var _ = holdfast.pages("/status");
          return config.releases().stream()
              .allMatch(release -> SoakChecks.alarms(release).equals(Optional.of(List.of())));
        });
  }

  /**
   * A new pod clears the kubelet's restart back-off, which would otherwise grow to five minutes.
   */
  private void endBackOff(Holdfast release) {
    if (release.pods().size() == 1
        && Math.max(release.restarts("plugin"), release.restarts("watchdog")) > 2) {
      lab.kubectl("delete pod -n kube-system " + release.pod());
    }
  }
}
