package dev.holdfast.e2e.sim;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.slf4j.event.Level;

/** Runs the production decision code through seeded sequences of faults, in virtual time. */
public final class Simulation {
  private static final Duration LONGEST_FAULT = Duration.ofSeconds(61);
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
    List<String> broken = new CopyOnWriteArrayList<>();
    List<Duration> times =
        LongStream.range(first, first + Long.parseLong(arguments[1]))
            .parallel()
            .boxed()
            .flatMap(seed -> {
              try {
                return Stream.of(run(seed));
              } catch (AssertionError e) {
                broken.add(String.valueOf(e.getMessage()));
                return Stream.empty();
              }
            })
            .toList();
    broken.stream().sorted().forEach(System.out::println);
    System.out.println(
        times.size()
            + " sequences converged and "
            + broken.size()
            + " broke a rule. "
            + times.stream().filter(time -> time.toSeconds() > 60).count()
            + " took over a minute after their faults were over, the longest "
            + times.stream().mapToLong(Duration::toSeconds).max().orElse(0)
            + " s.");
    System.exit(broken.isEmpty() ? 0 : 1);
  }

  /** How long the node took to be well once all faults were over. Throws if a rule is broken. */
  public static Duration run(long seed) {
    SimNode node = new SimNode(seed);
    node.time.advance(Duration.ofSeconds(11));
    node.require(node.isWell() && node.warnings == 0, "it did not start cleanly");

    SimFaults faults = new SimFaults(node);
    for (int left = node.random.nextInt(1, 9); left > 0; left--) {
      node.time.advance(faults.span());
      faults.strike();
    }
    node.time.advance(LONGEST_FAULT);
    Instant over = node.time.instant();
    Instant wellSince = over;
    while (!Durations.elapsed(wellSince, CALM, node.time.instant())) {
      node.require(!Durations.elapsed(over, LIMIT, node.time.instant()), "it never recovered");
      boolean well = node.isWell();
      node.time.advance(STEP);
      wellSince = well ? wellSince : node.time.instant();
    }

    long before = node.actions + node.warnings + node.pods.getFirst().plugin.registrar.number();
    node.time.advance(CALM);
    node.require(
        node.isWell()
            && node.actions + node.warnings + node.pods.getFirst().plugin.registrar.number()
                == before,
        "something acted on a healthy node");
    // No sequence lasts an hour.
    node.require(node.exits.size() <= SimNode.BUDGET, "the budget was overrun");
    return Duration.between(over, wellSince);
  }
}
