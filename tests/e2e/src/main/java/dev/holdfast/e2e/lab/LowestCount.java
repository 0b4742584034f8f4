package dev.holdfast.e2e.lab;

import io.grpc.StatusRuntimeException;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Asks the kubelet for its counts 25 times a second, and keeps each resource's lowest. */
public final class LowestCount implements AutoCloseable {
  private final Map<String, Integer> lowest = new ConcurrentHashMap<>();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

  public LowestCount(Kubelet kubelet, String... resources) {
    Stream.of(resources).forEach(resource -> lowest.put(resource, Integer.MAX_VALUE));
    var _ =
        timer.scheduleWithFixedDelay(
            () -> {
              try {
                Map<String, Set<String>> listed = kubelet.listed();
                lowest.replaceAll((resource, count) ->
                    Math.min(count, listed.getOrDefault(resource, Set.of()).size()));
              } catch (StatusRuntimeException e) {
                // No answer is not a count.
              }
            },
            0,
            40,
            TimeUnit.MILLISECONDS);
  }

  /** The lowest count of any of the resources. */
  public int get() {
    return Collections.min(lowest.values());
  }

  public Map<String, Integer> byResource() {
    return new TreeMap<>(lowest);
  }

  @Override
  public void close() {
    timer.close();
  }
}
