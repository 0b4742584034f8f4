package dev.holdfast.watchdog.allocatable;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Decides which counts to write to the Node. It does no I/O. It writes only for a short time after
 * the kubelet's count has changed, so that it never fights a kubelet that reports something else.
 */
public final class SyncRule {
  /** By then the kubelet has reported the change itself. */
  static final Duration WINDOW = Duration.ofSeconds(15);

  /** A report that the kubelet had begun can overwrite the first. */
  static final int MAX_WRITES = 3;

  /** How long the Node's watch may take to show a write. */
  static final Duration WATCH_LAG = Duration.ofSeconds(1);

  private static final class Resource {
    int wanted;
    Instant changedAt = Instant.MIN;
    int writes;
    int written;
    Instant writtenAt = Instant.MIN;

    Resource(int wanted) {
      this.wanted = wanted;
    }
  }

  private final Set<String> everListed = new HashSet<>();
  private final Map<String, Resource> resources = new HashMap<>();

  /**
   * Returns the counts to write now.
   *
   * @param kubelet its healthy counts; empty if it did not answer
   * @param atZero the resources that must show 0 whatever the kubelet has
   */
  public Map<String, Integer> next(
      Set<String> guarded,
      Optional<Map<String, Integer>> kubelet,
      Set<String> atZero,
      Map<String, Integer> node,
      Instant now) {
    resources.keySet().retainAll(guarded);
    kubelet.ifPresent(this::noteListed);
    Map<String, Integer> writes = new TreeMap<>();
    for (String name : guarded) {
      boolean held = atZero.contains(name);
      int listed = kubelet.map(all -> all.getOrDefault(name, 0)).orElse(0);
      int shown = node.getOrDefault(name, 0);
      // A resource that the kubelet has never listed may be no device plugin's.
      if (!held && (kubelet.isEmpty() || !everListed.contains(name))) {
        continue;
      }
      // A Node that differs from the kubelet at the first look is corrected too, because the
      // previous watchdog may have written that count.
      Resource resource = resources.computeIfAbsent(name, _ -> new Resource(shown));
      int wanted = held ? 0 : listed;
      // Each of the kubelet's status reports overwrites a 0 that is being held, so a hold has no
      // limit on its writes.
      if (wanted != resource.wanted || held) {
        resource.wanted = wanted;
        resource.changedAt = now;
        resource.writes = 0;
      }
      int believed =
          Durations.elapsed(resource.writtenAt, WATCH_LAG, now) ? shown : resource.written;
      if (wanted != believed
          && resource.writes < MAX_WRITES
          && !Durations.elapsed(resource.changedAt, WINDOW, now)) {
        writes.put(name, wanted);
      }
    }
    return writes;
  }

  /** Takes in counts that the kubelet has had. */
  void noteListed(Map<String, Integer> counts) {
    counts.forEach((name, count) -> {
      if (count > 0) {
        everListed.add(name);
      }
    });
  }

  /** Records a write that the API server has accepted. */
  public void wrote(Map<String, Integer> counts, Instant now) {
    counts.forEach((name, count) -> {
      Resource resource = requireNonNull(resources.get(name));
      resource.writes++;
      resource.written = count;
      resource.writtenAt = now;
    });
  }
}
