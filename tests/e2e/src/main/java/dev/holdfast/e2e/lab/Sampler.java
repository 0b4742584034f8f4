package dev.holdfast.e2e.lab;

import dev.holdfast.testkit.Unchecked;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Keeps reading something until it is closed, for a promise about every moment of a change. */
public final class Sampler implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(200);

  private final List<String> samples = new CopyOnWriteArrayList<>();
  private final Thread thread;
  private volatile boolean stopping;

  public Sampler(Supplier<List<String>> read) {
    thread =
        Thread.ofPlatform()
            .name("sampler")
            .daemon()
            .start(() -> {
              while (!stopping) {
                samples.addAll(read.get());
                LockSupport.parkNanos(PAUSE.toNanos());
              }
            });
  }

  /** Fails if the reading has stopped early, since the samples would then prove nothing. */
  public List<String> samples() {
    if (!thread.isAlive()) {
      throw new IllegalStateException("the sampler has ended");
    }
    return List.copyOf(samples);
  }

  @Override
  public void close() {
    stopping = true;
    Unchecked.run(thread::join);
  }
}
