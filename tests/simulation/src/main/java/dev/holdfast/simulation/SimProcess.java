package dev.holdfast.simulation;

import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import dev.holdfast.testkit.VirtualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A process's timers: they stop with it, and wait while it is frozen. */
final class SimProcess implements Scheduler {
  private final VirtualTime time;
  private final List<Runnable> deferred = new ArrayList<>();
  private boolean alive = true;
  private boolean starved;
  private @Nullable Instant frozenAt;

  SimProcess(VirtualTime time) {
    this.time = time;
  }

  @Override
  public Instant instant() {
    return time.instant();
  }

  @Override
  public Runnable after(Duration delay, Runnable task) {
    AtomicBoolean cancelled = new AtomicBoolean();
    Runnable cancel =
        time.after(
            delay,
            () ->
                run(() -> {
                  if (!cancelled.get()) {
                    task.run();
                  }
                }));
    return () -> {
      cancelled.set(true);
      cancel.run();
    };
  }

  /** A whole simulation runs on one thread. */
  @Override
  public void checkOnLoop() {}

  void soon(Runnable task) {
    after(Duration.ofMillis(1), task);
  }

  void end() {
    alive = false;
  }

  boolean isAlive() {
    return alive;
  }

  Optional<Instant> frozenAt() {
    return Optional.ofNullable(frozenAt);
  }

  /** Whether it is held up only because it gets no CPU. */
  boolean isStarved() {
    return starved;
  }

  void starve() {
    if (frozenAt == null) {
      freeze();
      starved = true;
    }
  }

  void freeze() {
    starved = false;
    frozenAt = Objects.requireNonNullElse(frozenAt, time.instant());
  }

  void thaw() {
    frozenAt = null;
    starved = false;
    List<Runnable> due = List.copyOf(deferred);
    deferred.clear();
    due.forEach(this::run);
  }

  private void run(Runnable task) {
    if (alive && frozenAt != null) {
      deferred.add(task);
    } else if (alive) {
      task.run();
    }
  }
}
