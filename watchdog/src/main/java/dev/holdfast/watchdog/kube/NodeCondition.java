package dev.holdfast.watchdog.kube;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.observe.NodeView;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps this release's part of the Node condition in step with the alerts. It writes only when the
 * two differ.
 */
public final class NodeCondition implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeCondition.class);
  // Leaves the watch time to show a write, and bounds the rate if something else fights over it.
  private static final Duration SPACING = Duration.ofSeconds(2);
  private static final int CONFLICT = 409;
  private static final int ATTEMPTS = 5;

  private record Wanted(boolean kept, Optional<NodeEvent> problem) {
    static final Wanted LEFT_ALONE = new Wanted(false, Optional.empty());
  }

  private final KubeApi api;
  private final String nodeName;
  private final String release;
  private final Supplier<Optional<NodeView>> node;
  private final InstantSource wallClock;
  private final Wakeup alarm = new Wakeup();
  private final Retry retry = new Retry();
  private final FailureLog outage = new FailureLog(LOG);
  private final Thread thread = Thread.ofPlatform().name("condition").daemon().unstarted(this::run);
  private volatile Wanted wanted = Wanted.LEFT_ALONE;

  public NodeCondition(
      KubeApi api,
      String nodeName,
      String release,
      Supplier<Optional<NodeView>> node,
      InstantSource wallClock) {
    this.api = api;
    this.nodeName = nodeName;
    this.release = release;
    this.node = node;
    this.wallClock = wallClock;
  }

  public void start() {
    thread.start();
  }

  /** {@code problem} is empty when all is well. */
  public void show(Optional<NodeEvent> problem) {
    wanted = new Wanted(true, problem);
    alarm.ring();
  }

  /** For a pod that does not serve the node, and leaves the condition to the one that does. */
  public void leaveAlone() {
    wanted = Wanted.LEFT_ALONE;
  }

  /**
   * Takes out this release's line, and the condition if no line is left: nobody may be there to
   * keep it true. A release that remains writes it again.
   */
  @Override
  public void close() {
    thread.interrupt();
    try {
      if (wanted.kept() && thread.join(SPACING)) {
        update(shown -> {
          SharedCondition rest = SharedCondition.parse(shown).with(release, Optional.empty());
          return rest.lines().isEmpty() ? List.of() : rest.fields();
        });
      }
    } catch (ApiFailure e) {
      LOG.warn("The condition {} stays on the Node: {}", NodeView.CONDITION, e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      while (true) {
        alarm.await(Duration.ofDays(1));
        Optional<List<String>> shown =
            node.get().filter(NodeView::current).map(NodeView::condition);
        if (shown.isPresent() && !withOwnLine(shown.get()).equals(shown.get())) {
          Thread.sleep(write());
          alarm.ring();
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("The condition is no longer kept");
    }
  }

  private List<String> withOwnLine(List<String> shown) {
    Wanted now = wanted;
    return now.kept() ? SharedCondition.parse(shown).with(release, now.problem()).fields() : shown;
  }

  /** Gives the time to wait before the next write. */
  private Duration write() {
    try {
      update(this::withOwnLine);
      retry.succeeded();
      outage.recovered("The Node's condition can be written again");
      return SPACING;
    } catch (ApiFailure e) {
      if (!thread.isInterrupted()) {
        outage.failed(
            "Cannot write the Node's condition, which needs patch on nodes/status: "
                + e.getMessage());
      }
      return retry.after(e);
    }
  }

  /**
   * Reads the Node afresh and writes on condition of its version, so that a line that another
   * release has just written is never lost.
   */
  private void update(UnaryOperator<List<String>> change) throws ApiFailure {
    for (int attempt = 1; ; attempt++) {
      // A list, because the RBAC grants no get.
      List<JsonValue> nodes =
          api.get("/api/v1/nodes", Map.of("fieldSelector", "metadata.name=" + nodeName))
              .get("items")
              .items();
      if (nodes.isEmpty()) {
        return;
      }
      List<String> shown = NodeView.of(nodes.getFirst()).condition();
      List<String> next = change.apply(shown);
      try {
        if (!next.equals(shown)) {
          patch(nodes.getFirst().get("metadata", "resourceVersion").text(), entry(shown, next));
        }
        return;
      } catch (ApiFailure e) {
        if (e.code() != CONFLICT || attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private Json.Builder entry(List<String> shown, List<String> next) {
    if (next.isEmpty()) {
      return Json.object().with("type", NodeView.CONDITION).with("$patch", "delete");
    }
    Instant now = wallClock.instant().truncatedTo(ChronoUnit.SECONDS);
    Json.Builder condition =
        Json.object()
            .with("type", NodeView.CONDITION)
            .with("status", next.get(0))
            .with("reason", next.get(1))
            .with("message", next.get(2))
            .with("lastHeartbeatTime", now);
    if (shown.isEmpty() || !shown.getFirst().equals(next.getFirst())) {
      condition.with("lastTransitionTime", now);
    }
    return condition;
  }

  private void patch(String version, Object condition) throws ApiFailure {
    var _ =
        api.send(
            "PATCH",
            "/api/v1/nodes/" + nodeName + "/status",
            Json.object()
                .with("metadata", Json.object().with("resourceVersion", version))
                .with("status", Json.object().with("conditions", List.of(condition))));
  }
}
