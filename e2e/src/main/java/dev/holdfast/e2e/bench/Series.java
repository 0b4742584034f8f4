package dev.holdfast.e2e.bench;

import java.time.Duration;
import java.util.List;

/** Repeated measurements of one thing. */
record Series(List<Double> values) {
  static Series of(int count, java.util.function.DoubleSupplier measure) {
    return new Series(
        java.util.stream.DoubleStream.generate(measure).limit(count).boxed().toList());
  }

  static double millis(Duration duration) {
    return duration.toNanos() / 1e6;
  }

  double median() {
    return percentile(50);
  }

  double max() {
    return percentile(100);
  }

  /** By nearest rank. */
  double percentile(int percent) {
    return values.stream().sorted().toList().get(Math.ceilDiv(values.size() * percent, 100) - 1);
  }
}
