package dev.holdfast.e2e.bench;

import java.time.Duration;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/** Repeated measurements of one thing. */
record Series(List<Double> values) {
  static Series of(int count, DoubleSupplier measure) {
    return new Series(DoubleStream.generate(measure).limit(count).boxed().toList());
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
