package dev.holdfast.simulation;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.ResourceStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.slf4j.event.Level;

/** Runs the production decision code through seeded sequences of faults, in virtual time. */
public final class Simulation {
  private static final Duration LIMIT = Duration.ofMinutes(20);
  private static final Duration STEP = Duration.ofSeconds(5);
  private static final Duration CALM = Duration.ofSeconds(45);

  private Simulation() {}

  /** {@code FIRST_SEED COUNT} */
  public static void main(String[] arguments) {
    long first = Long.parseLong(arguments[0]);
    // One sequence alone tells its story.
    new LogSettings(arguments[1].equals("1") ? Level.INFO : Level.ERROR, LogSettings.Format.TEXT)
        .install();
    AtomicInteger broken = new AtomicInteger();
    Map<VendorSimulation.Outcome, Integer> vendors = new ConcurrentHashMap<>();
    List<Optional<Duration>> ends =
        LongStream.range(first, first + Long.parseLong(arguments[1]))
            .parallel()
            .boxed()
            .flatMap(seed -> {
              try {
                RebootSimulation.run(seed, Flaw.NONE);
                OwnershipSimulation.run(seed, Flaw.NONE);
                // This one reads real files, and takes as long as a hundred of the others.
                if (seed % 100 == 0) {
                  ConfigSimulation.run(seed / 100, Flaw.NONE);
                }
                vendors.merge(VendorSimulation.run(seed, Flaw.NONE), 1, Integer::sum);
                return Stream.of(run(seed, Flaw.NONE));
              } catch (AssertionError e) {
                // A long run takes hours, so each failure is printed when it is found.
                System.out.println(e.getMessage());
                broken.incrementAndGet();
                return Stream.empty();
              }
            })
            .toList();
    List<Duration> times = ends.stream().flatMap(Optional::stream).toList();

    System.out.println(
        times.size()
            + " sequences converged, "
            + broken.get()
            + " broke a rule, and "
            + (ends.size() - times.size())
            + " ended in a state that needs a kubelet restart. "
            + times.stream().filter(time -> time.toSeconds() > 60).count()
            + " took over a minute after their faults were over, the longest "
            + times.stream().mapToLong(Duration::toSeconds).max().orElse(0)
            + " s.");
    System.out.println("With other vendors' plugins: " + new TreeMap<>(vendors));
    System.exit(broken.get() == 0 ? 0 : 1);
  }

  /**
   * How long the node took to be well and quiet once all faults were over; empty if it ended in a
   * state that needs a kubelet restart. Throws if a rule is broken.
   */
  public static Optional<Duration> run(long seed, Flaw flaw) {
    return run(seed, flaw, /* withExtras= */ true);
  }

  /** The extra faults have choices of their own, so a seed has the same story without them. */
  static Optional<Duration> run(long seed, Flaw flaw, boolean withExtras) {
    return run(
        new SimNode(seed, flaw),
        node -> {
          SimFaults faults = new SimFaults(node);
          RandomGenerator extras = new SplittableRandom(~seed);
          for (int left = node.random.nextInt(1, 11); left > 0; left--) {
            node.time.advance(node.span());
            faults.inject();
            if (withExtras && extras.nextInt(4) == 0) {
              faults.injectExtra(extras);
            }
          }
        });
  }

  /** The same with faults of the caller's choice. */
  static Optional<Duration> run(SimNode node, Consumer<SimNode> faults) {
    Invariants invariants = node.invariants;
    node.time.advance(Duration.ofSeconds(11));
    node.require(invariants.isHealthy() && node.warnings == 0, "it did not start cleanly");
    faults.accept(node);
    while (node.faultSteps > 0) {
      node.time.advance(STEP);
    }
    Instant over = node.time.instant();
    Instant wellSince = over;
    while (!Durations.elapsed(wellSince, CALM, node.time.instant())) {
      boolean well = invariants.isHealthy();
      if (!well
          && Durations.elapsed(over, LIMIT, node.time.instant())
          && invariants.needsKubeletRestart()) {
        return Optional.empty();
      }
      node.require(
          !Durations.elapsed(over, LIMIT, node.time.instant()),
          well ? "an alarm outlasted its fault" : "it never recovered");
      well &= invariants.hasOnlyRightAlarms();
      node.time.advance(STEP);
      wellSince = well ? wellSince : node.time.instant();
    }
    long before = activity(node);
    node.time.advance(CALM);
    node.require(
        invariants.isHealthy() && activity(node) == before, "something acted on a healthy node");
    // No sequence lasts an hour.
    node.require(
        node.installations.stream()
            .allMatch(installation -> installation.exits.size() <= SimInstallation.BUDGET),
        "the budget was overrun");
    return Optional.of(Duration.between(over, wellSince));
  }

  private static long activity(SimNode node) {
    return node.actions
        + node.warnings
        + node.pods().stream()
            .flatMap(pod -> pod.plugin().stream())
            .flatMap(plugin -> plugin.status().getResourcesList().stream())
            .mapToLong(ResourceStatus::getRegistration)
            .sum();
  }
}
