package dev.holdfast.plugin.discovery;

import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells a state that has lasted for some time from one that may still change. */
final class Debouncer {
  /** {@code stable} is the last state that lasted, or null if none has. */
  private record Entry(Object state, Instant since, @Nullable Object stable) {}

  private final Duration delay;
  private Map<String, Entry> previousScan = Map.of();
  private Map<String, Entry> thisScan = new HashMap<>();
  private Instant now = Instant.MIN;

  Debouncer(Duration delay) {
    this.delay = delay;
  }

  /** A key that the last scan did not record is forgotten, and is new when it returns. */
  void beginScan(Instant now) {
    this.now = now;
    previousScan = thisScan;
    thisScan = new HashMap<>();
  }

  /** The last state that lasted. With {@code trustNew}, a new key's state counts as such. */
  Optional<Object> stableState(String key, Object state, boolean trustNew) {
    return Optional.ofNullable(next(key, state, trustNew).stable());
  }

  void record(String key, Object state, boolean trustNew) {
    thisScan.putIfAbsent(key, next(key, state, trustNew));
  }

  boolean isWaiting() {
    return thisScan.values().stream().anyMatch(entry -> !entry.state().equals(entry.stable()));
  }

  private Entry next(String key, Object state, boolean trustNew) {
    Entry before = previousScan.get(key);
    if (before == null) {
      return new Entry(state, now, trustNew ? state : null);
    }
    Instant since = before.state().equals(state) ? before.since() : now;
    return new Entry(state, since, Durations.elapsed(since, delay, now) ? state : before.stable());
  }
}
