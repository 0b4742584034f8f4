package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.rpc.UnixRpc;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** The event loop and its clock. Tasks run one at a time, and must not block. */
public interface Scheduler extends InstantSource, Executor {
  /** Any thread may call this. Returns the action that cancels the task. */
  Runnable after(Duration delay, Runnable task);

  /** Throws unless the caller is on the event loop. */
  void checkOnLoop();

  @Override
  default void execute(Runnable task) {
    after(Duration.ZERO, task);
  }

  static Scheduler on(UnixRpc rpc, InstantSource clock) {
    return new Scheduler() {
      @Override
      public Instant instant() {
        return clock.instant();
      }

      @Override
      public Runnable after(Duration delay, Runnable task) {
        try {
          ScheduledFuture<?> scheduled =
              rpc.loop().schedule(() -> runOrHalt(task), delay.toNanos(), TimeUnit.NANOSECONDS);
          return () -> scheduled.cancel(false);
        } catch (RejectedExecutionException e) {
          // The process is stopping, and the calling thread has not been stopped yet.
          return () -> {};
        }
      }

      @Override
      public void checkOnLoop() {
        rpc.checkOnLoop();
      }
    };
  }

  /** The task's future would swallow the exception, and a resource would silently stop. */
  private static void runOrHalt(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error bug) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, bug);
    }
  }
}
