package dev.holdfast.testkit;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A clock with timers, which runs as fast as its tasks do. For one thread. */
public final class VirtualTime implements InstantSource {
  private static final class Task {
    final Instant at;
    final long order;
    @Nullable Runnable work;

    Task(Instant at, long order, Runnable work) {
      this.at = at;
      this.order = order;
      this.work = work;
    }
  }

  private final Queue<Task> tasks =
      new PriorityQueue<>(
          Comparator.<Task, Instant>comparing(task -> task.at)
              .thenComparingLong(task -> task.order));
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private long scheduled;

  @Override
  public Instant instant() {
    return now;
  }

  /** Returns the action that cancels the task. */
  public Runnable after(Duration delay, Runnable work) {
    Task task = new Task(now.plus(delay), scheduled++, work);
    tasks.add(task);
    return () -> task.work = null;
  }

  /** Moves on, running each task at its time. */
  public void advance(Duration duration) {
    Instant end = now.plus(duration);
    while (!tasks.isEmpty() && !tasks.element().at.isAfter(end)) {
      Task task = tasks.remove();
      now = task.at;
      if (task.work != null) {
        task.work.run();
      }
    }
    now = end;
  }

  public long pendingTasks() {
    return tasks.stream().filter(task -> task.work != null).count();
  }
}
