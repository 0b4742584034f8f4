package dev.holdfast.e2e.lab;

import io.grpc.StatusRuntimeException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Asks the kubelet for a resource's count 25 times a second, and keeps the lowest answer. */
public final class LowestCount implements AutoCloseable {
  private final AtomicInteger lowest = new AtomicInteger(Integer.MAX_VALUE);
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

  public LowestCount(Kubelet kubelet, String resource) {
    var _ =
        timer.scheduleWithFixedDelay(
            () -> {
              try {
                lowest.accumulateAndGet(kubelet.count(resource), Math::min);
              } catch (StatusRuntimeException e) {
                // No answer is not a count.
              }
            },
            0,
            40,
            TimeUnit.MILLISECONDS);
  }

  public int get() {
    return lowest.get();
  }

  @Override
  public void close() {
    timer.close();
  }
}
