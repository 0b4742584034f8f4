package dev.holdfast.e2e.lab;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.testkit.Repeats;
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

/** Keeps creating and deleting device pods, and notes each that the kubelet refuses. */
public final class Churn implements AutoCloseable {
  private final Pods pods;
  private final Map<String, Integer> resources;
  private final AtomicInteger started = new AtomicInteger();
  private final List<String> failures = new CopyOnWriteArrayList<>();
  private final Duration pause;
  private final Thread thread;
  private volatile boolean stopping;

  public Churn(Lab lab, String resource) {
    this(lab, resource, Duration.ZERO);
  }

  /**
   * For a test that is not about a gap of milliseconds. Only scripts/soak --matrix never pauses.
   */
  public static Churn paced(Lab lab, String resource) {
    return new Churn(lab, resource, Duration.ofSeconds(Repeats.of(2, 0)));
  }

  public Churn(Lab lab, String resource, Duration pause) {
    this.pause = pause;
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
    int before = started();
    Wait.until("a new pod to start", () -> started() > before + inFlight());
  }

  @Override
  public void close() {
    stopping = true;
    LockSupport.unpark(thread);
    Unchecked.run(thread::join);
  }

  /** Without a pause, the next pod is admitted while one starts. */
  private int inFlight() {
    return pause.isZero() ? 2 : 1;
  }

  private void run() {

    Deque<String> waiting = new ArrayDeque<>();
    while (!stopping || !waiting.isEmpty()) {
      try {
        while (!stopping && waiting.size() < inFlight()) {
          waiting.add(pods.create(resources));
        }
        awaitOutcome(waiting.poll());
        LockSupport.parkNanos(pause.toNanos());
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
