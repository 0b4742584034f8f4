package dev.holdfast.e2e.lab;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Creates and deletes device pods without pause, and notes each that the kubelet refuses. */
public final class Churn implements AutoCloseable {
  private final Pods pods;
  private final Map<String, Integer> resources;
  private final AtomicInteger started = new AtomicInteger();
  private final List<String> failures = new CopyOnWriteArrayList<>();
  private final Thread thread;
  private volatile boolean stopping;

  public Churn(Lab lab, String resource) {
    this.pods = new Pods(lab);
    this.resources = Map.of(resource, 1);
    this.thread = Thread.ofPlatform().name("churn").daemon().start(this::run);
  }

  public int started() {
    return started.get();
  }

  /** Why each failed pod failed. */
  public List<String> failures() {
    return List.copyOf(failures);
  }

  /** Waits until a pod created after this call has started. */
  public void awaitNewPod() {
    int inFlight = 3;
    int before = started();
    Wait.until("a new pod to start", () -> started() >= before + inFlight);
  }

  @Override
  public void close() {
    stopping = true;
    Unchecked.run(thread::join);
  }

  private void run() {
    // The next pod is admitted while this one starts.
    Deque<String> waiting = new ArrayDeque<>();
    while (!stopping || !waiting.isEmpty()) {
      try {
        while (!stopping && waiting.size() < 2) {
          waiting.add(pods.create(resources));
        }
        awaitOutcome(waiting.poll());
      } catch (RuntimeException e) {
        failures.add("the lab: " + Text.cause(e));
        LockSupport.parkNanos(Duration.ofMillis(500).toNanos());
      }
    }
  }

  private void awaitOutcome(@Nullable String pod) {
    if (pod != null) {
      JsonValue status = pods.awaitAdmission(pod);
      if (status.get("phase").text().equals("Running")) {
        started.incrementAndGet();
      } else {
        failures.add(
            pod + " at " + status.get("startTime").text() + ": " + status.get("message").text());
      }
      pods.delete(pod);
    }
  }
}
