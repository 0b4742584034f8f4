package dev.holdfast.plugin.inventory;

import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells states that have lasted from those that may still change. */
final class Debouncer {
  private record Seen(Object state, Instant since, @Nullable Object steady) {}

  private final Duration hold;
  private Map<String, Seen> earlier = new HashMap<>();
  private Map<String, Seen> current = new HashMap<>();
  private Instant now = Instant.MIN;

  Debouncer(Duration hold) {
    this.hold = hold;
  }

  /** What the last scan did not report is forgotten, and is new when it returns. */
  void beginScan(Instant now) {
    this.now = now;
    earlier = current;
    current = new HashMap<>();
  }

  /**
   * The last state that lasted. With {@code trustFirst}, the first one ever seen counts as such.
   */
  Optional<Object> observe(String key, Object state, boolean trustFirst) {
    Seen seen =
        current.computeIfAbsent(
            key,
            _ -> {
              Seen before = earlier.get(key);
              if (before == null) {
                return new Seen(state, now, trustFirst ? state : null);
              }
              Instant since = before.state().equals(state) ? before.since() : now;
              return new Seen(
                  state, since, Durations.elapsed(since, hold, now) ? state : before.steady());
            });
    return Optional.ofNullable(seen.steady());
  }

  boolean isWaiting() {
    return current.values().stream().anyMatch(seen -> !seen.state().equals(seen.steady()));
  }
}
