package dev.holdfast.simulation;

import dev.holdfast.testkit.VirtualTime;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What every simulated node has: virtual time, seeded choices and a trace. */
abstract class SeededNode {
  private static final Logger LOG = LoggerFactory.getLogger(SeededNode.class);

  final VirtualTime time = new VirtualTime();
  final RandomGenerator random;
  final Flaw flaw;
  int faultSteps;
  long actions;
  long warnings;

  SeededNode(long seed, Flaw flaw) {
    this.flaw = flaw;
    random = new SplittableRandom(seed);
  }

  /** Names the seed and the node's setup, for a failure. */
  abstract String name();

  final <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** As likely to be a few milliseconds, where the races are, as many seconds. */
  Duration span() {
    return Duration.ofMillis((long) Math.pow(60_000, random.nextDouble()));
  }

  /** Schedules a step of a fault, or its end. */
  void inFault(Duration delay, Runnable step) {
    faultSteps++;
    time.after(
        delay,
        () -> {
          faultSteps--;
          step.run();
        });
  }

  void require(boolean condition, String otherwise) {
    if (!condition) {
      trace(otherwise);
      throw new AssertionError(name() + ": " + otherwise);
    }
  }

  /** For details that would take long to put into words in every sequence. */
  void trace(String what, Object details) {
    LOG.info("at {}: {} {}", time.instant(), what, details);
  }

  void trace(String what) {
    LOG.info("at {}: {}", time.instant(), what);
  }
}
