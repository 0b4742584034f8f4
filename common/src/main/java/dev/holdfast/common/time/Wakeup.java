package dev.holdfast.common.time;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What a loop waits on between iterations. A signal that comes while it works is not lost. */
public final class Wakeup {
  private final Semaphore signals = new Semaphore(0);
  private final Queue<CompletableFuture<Void>> waiting = new ConcurrentLinkedQueue<>();

  public void signal() {
    signals.release();
  }

  /** Signals, and waits until the loop has run a whole iteration since, or until the timeout. */
  public void signalAndWait(Duration timeout) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    waiting.add(done);
    signal();
    done.completeOnTimeout(null, timeout.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  /** Runs one iteration, and then releases the callers of signalAndWait that came before it. */
  public <T> T iterate(Supplier<T> iteration) {
    List<CompletableFuture<Void>> before =
        Stream.generate(waiting::poll).takeWhile(Objects::nonNull).toList();
    T result = iteration.get();
    before.forEach(done -> done.complete(null));
    return result;
  }

  /** Waits for a signal or the timeout, and returns whether there was a signal. */
  public boolean await(Duration timeout) throws InterruptedException {
    boolean signalled = signals.tryAcquire(timeout.toNanos(), TimeUnit.NANOSECONDS);
    return signals.drainPermits() > 0 || signalled;
  }
}
