package dev.holdfast.watchdog.alarm;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Collects the times at which the rules and the engine need another pass. The earliest wins. */
public final class NextPass {
  private final Instant now;
  private Optional<Instant> earliest = Optional.empty();

  public NextPass(Instant now) {
    this.now = now;
  }

  /** Asks for a pass at this time, unless it has come already. */
  public void requestAt(Instant time) {
    if (now.isBefore(time) && earliest.map(time::isBefore).orElse(true)) {
      earliest = Optional.of(time);
    }
  }

  /** Whether the time has come. If it has not, this asks for a pass then. */
  public boolean isDue(Instant time) {
    requestAt(time);
    return !now.isBefore(time);
  }

  /** Empty if the regular poll will do. */
  public Optional<Duration> after() {
    return earliest.map(time -> Duration.between(now, time));
  }
}
