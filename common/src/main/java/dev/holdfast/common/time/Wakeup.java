package dev.holdfast.common.time;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** What a loop waits on between rounds. Rings that come while it works are not lost. */
public final class Wakeup {
  private final Semaphore rings = new Semaphore(0);

  public void ring() {
    rings.release();
  }

  /** Waits for a ring or the timeout, and says whether it rang. */
  public boolean await(Duration timeout) throws InterruptedException {
    boolean rang = rings.tryAcquire(timeout.toNanos(), TimeUnit.NANOSECONDS);
    return rings.drainPermits() > 0 || rang;
  }
}
