package dev.holdfast.watchdog.kube;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.observe.PodRef;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends events from a thread of its own, so that an outage only delays them. What this watchdog
 * cannot send, the next one finds in the {@link EventFile}.
 */
public final class EventSender implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EventSender.class);
  // The only namespace in which the API server takes events on a Node.
  private static final String EVENTS = "/api/v1/namespaces/default/events";
  private static final int MAX_MESSAGE = 1000;
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(2);
  // The old pod of a rollout may leave events in the file after this watchdog has started.
  private static final Duration READ_INTERVAL = Duration.ofSeconds(10);

  private final KubeApi api;
  private final String nodeName;
  private final WriteDelay delay;
  private final InstantSource clock;
  private final InstantSource wallClock;
  private final EventQueue queue;
  private final EventFile file;
  private final Wakeup wakeup = new Wakeup();
  private final Backoff backoff = new Backoff();
  private final FailureLog failures = new FailureLog(LOG);
  private final Thread thread = Thread.ofPlatform().name("events").daemon().unstarted(this::run);
  private volatile boolean closing;
  private volatile Instant notBefore = Instant.MIN;

  /** {@code clock} times the rate limits, and must not jump. */
  public EventSender(
      KubeApi api, String nodeName, WriteDelay delay, Storage storage, InstantSource clock) {
    this(api, nodeName, delay, storage, clock, InstantSource.system());
  }

  EventSender(
      KubeApi api,
      String nodeName,
      WriteDelay delay,
      Storage storage,
      InstantSource clock,
      InstantSource wallClock) {
    this.delay = delay;
    this.api = api;
    this.nodeName = nodeName;
    this.clock = clock;
    this.wallClock = wallClock;
    this.queue = new EventQueue(nodeName);
    this.file = new EventFile(storage);
  }

  public void start() {
    syncFile();
    thread.start();
  }

  /** Stores the event before it returns, because the watchdog may be killed at any time. */
  public synchronized void add(NodeEvent event) {
    chooseDelay();
    String message = Text.shorten(Text.oneLine(event.message()), MAX_MESSAGE);
    queue.add(new NodeEvent(event.reason(), message, event.pod()), clock.instant());
    syncFile();
    wakeup.signal();
  }

  public int waiting() {
    return queue.size();
  }

  /** A write like those that it makes, for a dry run. */
  KubeApi.Write sample() {
    Instant now = clock.instant();
    NodeEvent event = new NodeEvent(Reason.PLUGIN_RECOVERED, "A dry run.");
    return new KubeApi.Write(
        "POST", EVENTS, toJson(new EventQueue.Batch(event, queue.newName(), false, 1, now, now)));
  }

  /** The same for an event on a pod, in a namespace that every cluster has. */
  KubeApi.Write podSample() {
    Optional<PodRef> pod = Optional.of(new PodRef("kube-system/dry-run", "dry-run"));
    NodeEvent event = new NodeEvent(Reason.DEVICE_FAILED, "A dry run.", pod);
    return PodEvent.of(event, queue.newName(), nodeName, wallClock.instant());
  }

  /**
   * Waits briefly for the queued events to be sent, because no watchdog may follow this one, or the
   * state directory may be unwritable.
   */
  @Override
  public void close() {
    closing = true;
    wakeup.signal();
    try {
      if (thread.isAlive() && !thread.join(FLUSH_TIMEOUT)) {
        thread.interrupt();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    syncFile();
  }

  private synchronized void syncFile() {
    chooseDelay();
    file.sync(queue, clock.instant(), wallAhead());
  }

  /** One delay for all events that follow in the meantime keeps them in order. */
  private void chooseDelay() {
    if (queue.size() == 0) {
      notBefore = clock.instant().plus(delay.next());
    }
  }

  private void run() {
    try {
      while (true) {
        boolean last = closing;
        syncFile();
        Instant now = clock.instant();
        Optional<EventQueue.Batch> batch = queue.next(now);
        if (!last && batch.isPresent() && now.isBefore(notBefore)) {
          wakeup.await(Duration.between(now, notBefore));
        } else if (batch.isPresent()) {
          send(batch.get());
        } else if (last) {
          return;
        } else {
          wakeup.await(queue.size() > 0 ? Duration.ofSeconds(1) : READ_INTERVAL);
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("{} events were not sent", queue.size());
    }
  }

  private void send(EventQueue.Batch batch) throws InterruptedException {
    try {
      if (batch.event().pod().isPresent()) {
        createOnPod(batch);
      } else {
        createOrUpdate(batch);
      }
      backoff.reset();
      failures.recovered("Events are being sent again");
    } catch (ApiFailure e) {
      failures.failed("Events will be sent later: " + e.getMessage());
      // An event that the server finds invalid would otherwise hold up all the others.
      if (e.code() != 400 && e.code() != 422) {
        Thread.sleep(backoff.step(e));
        return;
      }
    }
    queue.markSent(batch, clock.instant());
  }

  /**
   * One namespace can refuse events for good, as while it is deleted, and must not hold up others.
   */
  private void createOnPod(EventQueue.Batch batch) throws ApiFailure {
    KubeApi.Write write =
        PodEvent.of(batch.event(), batch.name(), nodeName, timestamp(batch.first()));
    try {
      api.send(write.method(), write.path(), write.body());
    } catch (ApiFailure e) {
      if (e.isTransient() || e.code() == 401) {
        throw e;
      }
      // A 409 means that an earlier attempt succeeded, and its answer was lost.
      if (e.code() != 409) {
        LOG.warn(
            "The pod {} was not told: {}",
            batch.event().pod().orElseThrow().name(),
            e.getMessage());
      }
    }
  }

  private void createOrUpdate(EventQueue.Batch batch) throws ApiFailure {
    try {
      write(batch, batch.exists());
    } catch (ApiFailure e) {
      // The event has expired, or an earlier attempt succeeded and its answer was lost.
      if (e.code() != (batch.exists() ? 404 : 409)) {
        throw e;
      }
      write(batch, !batch.exists());
    }
  }

  private void write(EventQueue.Batch batch, boolean exists) throws ApiFailure {
    if (exists) {
      Json.Builder patch =
          Json.object().with("count", batch.count()).with("lastTimestamp", timestamp(batch.last()));
      api.send("PATCH", EVENTS + "/" + batch.name(), patch);
    } else {
      api.send("POST", EVENTS, toJson(batch));
    }
  }

  private Json.Builder toJson(EventQueue.Batch batch) {
    NodeEvent event = batch.event();
    // The uid is the name, as in the kubelet's events. With the real uid, kubectl 1.23 would not
    // describe the event.
    Json.Builder node =
        Json.object()
            .with("apiVersion", "v1")
            .with("kind", "Node")
            .with("name", nodeName)
            .with("uid", nodeName);
    return Json.object()
        .with("apiVersion", "v1")
        .with("kind", "Event")
        .with("metadata", Json.object().with("name", batch.name()).with("namespace", "default"))
        .with("involvedObject", node)
        .with("type", event.reason().isWarning() ? "Warning" : "Normal")
        .with("reason", event.reason().text())
        .with("message", event.message())
        .with("source", Json.object().with("component", "holdfast").with("host", nodeName))
        .with("count", batch.count())
        .with("firstTimestamp", timestamp(batch.first()))
        .with("lastTimestamp", timestamp(batch.last()));
  }

  private Instant timestamp(Instant time) {
    return time.plus(wallAhead()).truncatedTo(ChronoUnit.SECONDS);
  }

  /** By the wall clock as it is now, which may have been corrected while an event waited. */
  private Duration wallAhead() {
    return Duration.between(clock.instant(), wallClock.instant());
  }
}
