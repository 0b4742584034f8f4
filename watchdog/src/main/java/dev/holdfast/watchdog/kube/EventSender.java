package dev.holdfast.watchdog.kube;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends events on the Node from a thread of its own, so that an API outage delays them and nothing
 * else.
 */
public final class EventSender implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EventSender.class);
  // The only namespace in which the API server takes events on a Node.
  private static final String EVENTS = "/api/v1/namespaces/default/events";
  private static final int MAX_MESSAGE = 1000;
  private static final Duration LAST_CHANCE = Duration.ofSeconds(2);

  private final KubeApi api;
  private final String nodeName;
  private final InstantSource clock;
  private final InstantSource wallClock;
  private final EventQueue queue;
  private final Wakeup alarm = new Wakeup();
  private final Retry retry = new Retry();
  private final FailureLog outage = new FailureLog(LOG);
  private final Thread thread = Thread.ofPlatform().name("events").daemon().unstarted(this::run);
  private volatile boolean closing;

  /** {@code clock} times the rate limits, and must not jump. */
  public EventSender(KubeApi api, String nodeName, InstantSource clock) {
    this(api, nodeName, clock, InstantSource.system());
  }

  EventSender(KubeApi api, String nodeName, InstantSource clock, InstantSource wallClock) {
    this.api = api;
    this.nodeName = nodeName;
    this.clock = clock;
    this.wallClock = wallClock;
    this.queue = new EventQueue(nodeName);
  }

  public void start() {
    thread.start();
  }

  public void add(NodeEvent notice) {
    queue.add(notice, clock.instant());
    alarm.ring();
  }

  public int waiting() {
    return queue.size();
  }

  /** Gives what is waiting a moment to leave. */
  @Override
  public void close() {
    closing = true;
    alarm.ring();
    try {
      if (thread.isAlive() && !thread.join(LAST_CHANCE)) {
        thread.interrupt();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      while (true) {
        boolean last = closing;
        Optional<EventQueue.Batch> batch = queue.next(clock.instant());
        if (batch.isPresent()) {
          send(batch.get());
        } else if (last) {
          return;
        } else {
          alarm.await(queue.size() > 0 ? Duration.ofSeconds(1) : Duration.ofDays(1));
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("{} events were not sent", queue.size());
    }
  }

  private void send(EventQueue.Batch batch) throws InterruptedException {
    try {
      write(batch, batch.exists());
      retry.succeeded();
      outage.recovered("Events are being sent again");
    } catch (ApiFailure e) {
      outage.failed("Events will be sent later: " + e.getMessage());
      // An event that the server finds invalid would otherwise hold up all the others.
      if (e.code() != 400 && e.code() != 422) {
        Thread.sleep(retry.after(e));
        return;
      }
    }
    queue.sent(batch, clock.instant());
  }

  private void write(EventQueue.Batch batch, boolean exists) throws ApiFailure {
    try {
      var _ = exists ? update(batch) : create(batch);
    } catch (ApiFailure e) {
      // It has expired since, or an earlier try got through without its answer.
      if (e.code() != (exists ? 404 : 409)) {
        throw e;
      }
      var _ = exists ? create(batch) : update(batch);
    }
  }

  private JsonValue update(EventQueue.Batch batch) throws ApiFailure {
    return api.send(
        "PATCH",
        EVENTS + "/" + batch.name(),
        Json.object().with("count", batch.count()).with("lastTimestamp", timestamp(batch.last())));
  }

  private JsonValue create(EventQueue.Batch batch) throws ApiFailure {
    NodeEvent notice = batch.notice();

    return api.send(
        "POST",
        EVENTS,
        Json.object()
            .with("apiVersion", "v1")
            .with("kind", "Event")
            .with("metadata", Json.object().with("name", batch.name()).with("namespace", "default"))
            .with( // The name as the uid, as the kubelet does: kubectl 1.23 describes no event that
                // has
                // the real one.
                "involvedObject",
                Json.object()
                    .with("apiVersion", "v1")
                    .with("kind", "Node")
                    .with("name", nodeName)
                    .with("uid", nodeName))
            .with("type", notice.reason().isWarning() ? "Warning" : "Normal")
            .with("reason", notice.reason().text())
            .with("message", Text.shorten(Text.oneLine(notice.message()), MAX_MESSAGE))
            .with("source", Json.object().with("component", "holdfast").with("host", nodeName))
            .with("count", batch.count())
            .with("firstTimestamp", timestamp(batch.first()))
            .with("lastTimestamp", timestamp(batch.last())));
  }

  /** By the wall clock as it is now, which may have been corrected while the event waited. */
  private Instant timestamp(Instant time) {
    Duration age = Duration.between(time, clock.instant());
    return wallClock.instant().minus(age).truncatedTo(ChronoUnit.SECONDS);
  }
}
