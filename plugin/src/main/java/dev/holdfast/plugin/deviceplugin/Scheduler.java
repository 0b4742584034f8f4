package dev.holdfast.plugin.deviceplugin;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** The registration logic's time. Tasks run one at a time, on the thread that owns that logic. */
public interface Scheduler extends InstantSource {
  /** Gives the action that cancels the task. */
  Runnable after(Duration delay, Runnable task);

  /** A future would keep a failure to itself, and a resource would silently stop. */
  private static void runOrHalt(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error bug) {
      Thread.currentThread()
          .getUncaughtExceptionHandler()
          .uncaughtException(Thread.currentThread(), bug);
    }
  }

  static Scheduler on(ScheduledExecutorService loop, InstantSource clock) {
    return new Scheduler() {
      @Override
      public Instant instant() {
        return clock.instant();
      }

      @Override
      public Runnable after(Duration delay, Runnable task) {
        try {
          ScheduledFuture<?> scheduled =
              loop.schedule(() -> runOrHalt(task), delay.toNanos(), TimeUnit.NANOSECONDS);
          return () -> scheduled.cancel(false);
        } catch (RejectedExecutionException e) {
          // The process is stopping, and another thread had not heard yet.
          return () -> {};
        }
      }
    };
  }
}
