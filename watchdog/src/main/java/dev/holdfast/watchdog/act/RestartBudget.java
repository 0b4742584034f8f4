package dev.holdfast.watchdog.act;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;

/** Limits the restarts in an hour. It is stored on the host, so that it outlives the pod. */
public final class RestartBudget {
  private static final Duration WINDOW = Duration.ofHours(1);

  private final int perHour;
  private final Storage file;
  private final InstantSource clock;
  private final SortedSet<Long> restarts = new TreeSet<>();

  /** {@code clock} is the wall clock, which means the same to the next process. */
  public RestartBudget(int perHour, Storage file, InstantSource clock) {
    this.perHour = perHour;
    this.file = file;
    this.clock = clock;
    reload();
  }

  public int left() {
    return Math.max(0, perHour - (int) restarts.stream().filter(this::isRecent).count());
  }

  /** Records a restart before it is made, since the restart may take this process with it. */
  boolean trySpend() {
    // The other pod of a handover may have spent some.
    reload();
    restarts.removeIf(at -> !isRecent(at));
    if (left() == 0) {
      return false;
    }
    restarts.add(Math.max(clock.millis(), restarts.isEmpty() ? 0 : restarts.last() + 1));
    file.write(Json.object().with("restartsAtEpochMillis", List.copyOf(restarts)));
    return true;
  }

  // An entry far in the future is from a wrong clock, and must not block repairs for ever.
  private boolean isRecent(long at) {
    return Math.abs(clock.millis() - at) < WINDOW.toMillis();
  }

  private void reload() {
    file.read().get("restartsAtEpochMillis").items().forEach(at -> restarts.add(at.number()));
  }
}
