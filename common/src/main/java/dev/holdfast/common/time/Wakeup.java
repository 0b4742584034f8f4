package dev.holdfast.common.time;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** What a loop waits on between iterations. A signal that comes while it works is not lost. */
public final class Wakeup {
  private final Semaphore signals = new Semaphore(0);

  public void signal() {
    signals.release();
  }

  /** Waits for a signal or the timeout, and returns whether there was a signal. */
  public boolean await(Duration timeout) throws InterruptedException {
    boolean signalled = signals.tryAcquire(timeout.toNanos(), TimeUnit.NANOSECONDS);
    return signals.drainPermits() > 0 || signalled;
  }
}
