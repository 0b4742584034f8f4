package dev.holdfast.watchdog.observe;

import java.time.Duration;
import java.util.function.Supplier;

/** Runs a task at once when asked, but at most once in each interval. No request is lost. */
public final class Throttle implements Runnable {
  /** Runs a task after a delay. */
  public interface Timer {
    void after(Duration delay, Runnable task);
  }

  private final Timer timer;
  private final Supplier<Duration> interval;
  private final Runnable task;
  private boolean waiting;
  private boolean due;

  public Throttle(Timer timer, Supplier<Duration> interval, Runnable task) {
    this.timer = timer;
    this.interval = interval;
    this.task = task;
  }

  @Override
  public synchronized void run() {
    due = waiting;
    if (!waiting) {
      waiting = true;
      task.run();
      timer.after(interval.get(), this::endInterval);
    }
  }

  private synchronized void endInterval() {
    waiting = false;
    if (due) {
      run();
    }
  }
}
