package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Spelling;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.Pool;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Finds the device that came nearest to an empty pool, and says what kept it out. */
public final class NearestMiss {
  /**
   * One thing that keeps a device out. Its text is built only for the nearest device.
   *
   * @param distance tells near from far among devices with equally many obstacles
   */
  public record Obstacle(Supplier<String> text, int distance) {
    /** The selectors name the very device, and something else is wrong with it. */
    public static Obstacle of(String text) {
      return new Obstacle(() -> text, 0);
    }

    /** A value of the device is not among those that a key asks for. */
    public static Obstacle mismatch(String key, Collection<String> wanted, Collection<String> own) {
      int distance =
          wanted.stream()
              .limit(MAX_COMPARED)
              .flatMapToInt(value -> own.stream().mapToInt(mine -> Spelling.distance(value, mine)))
              .min()
              .orElse(FAR);
      return new Obstacle(
          () ->
              key
                  + " wants "
                  + quoted(wanted)
                  + " and it has "
                  + (own.isEmpty() ? "none" : quoted(own)),
          distance);
    }

    private static String quoted(Collection<String> values) {
      return Text.some(values.stream().map(Text::quote).toList(), 3);
    }
  }

  private static final int MAX_COMPARED = 4;
  private static final int FAR = 100;

  private record Miss(Supplier<String> label, List<Obstacle> obstacles, int distance) {}

  private Optional<Miss> nearest = Optional.empty();

  /** Of equally near devices the first is kept. */
  public void add(Supplier<String> label, List<Obstacle> obstacles) {
    Miss miss = new Miss(label, obstacles, obstacles.stream().mapToInt(Obstacle::distance).sum());
    Comparator<Miss> nearer =
        Comparator.comparingInt((Miss each) -> each.obstacles().size())
            .thenComparingInt(Miss::distance);
    if (!obstacles.isEmpty() && nearest.filter(best -> nearer.compare(best, miss) <= 0).isEmpty()) {
      nearest = Optional.of(miss);
    }
  }

  /** Call it before any other shortfall is reported, since an event has only the first of them. */
  public void report(PoolBuilder pool) {
    nearest.ifPresent(miss ->
        pool.shortfall(
            Pool.Line.nearest(
                miss.label().get()
                    + ": "
                    + miss.obstacles().stream()
                        .map(obstacle -> obstacle.text().get())
                        .collect(Collectors.joining(", and ")))));
  }
}
