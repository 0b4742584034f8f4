package dev.holdfast.watchdog.kube;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.NodeView.Condition;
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
 * Keeps this installation's line in the Node condition in step with the alerts, from a thread of
 * its own. It writes only when the two differ.
 */
public final class NodeCondition implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeCondition.class);
  // Leaves the watch time to show a write, and bounds the rate if something else fights over it.
  private static final Duration SPACING = Duration.ofSeconds(2);
  private static final int CONFLICT = 409;
  private static final int ATTEMPTS = 5;

  private enum Mode {
    LEFT_ALONE,
    DECIDED,
    UNDECIDED,
    PAUSED
  }

  private record Desired(Mode mode, Optional<SharedCondition.Line> line) {
    static final Desired LEFT_ALONE = new Desired(Mode.LEFT_ALONE, Optional.empty());
  }

  private final KubeApi api;
  private final String nodeName;
  private final String installation;
  private final Supplier<Optional<NodeView>> node;
  private final WriteDelay delay;
  private final InstantSource wallClock;
  private final Wakeup wakeup = new Wakeup();
  private final Backoff backoff = new Backoff();
  private final FailureLog failures = new FailureLog(LOG);
  private final Thread thread = Thread.ofPlatform().name("condition").daemon().unstarted(this::run);
  private volatile Desired desired = Desired.LEFT_ALONE;

  public NodeCondition(
      KubeApi api,
      String nodeName,
      String installation,
      Supplier<Optional<NodeView>> node,
      WriteDelay delay,
      InstantSource wallClock) {
    this.delay = delay;
    this.api = api;
    this.nodeName = nodeName;
    this.installation = installation;
    this.node = node;
    this.wallClock = wallClock;
  }

  public void start() {
    thread.start();
  }

  /** {@code problem} is empty when all is well. */
  public void set(Optional<NodeEvent> problem) {
    desired =
        new Desired(
            Mode.DECIDED,
            problem.map(event ->
                SharedCondition.Line.of(installation, event.reason().text(), event.message())));
    wakeup.signal();
  }

  /** No alarm is open, but these resources have yet to be seen to work. */
  public void setStarting(List<String> awaited) {
    String text = "waiting for " + Text.some(awaited, 8);
    desired =
        new Desired(
            Mode.DECIDED,
            Optional.of(SharedCondition.Line.of(installation, SharedCondition.STARTING, text)));
    wakeup.signal();
  }

  /** A paused watchdog has no alarms, which does not mean that all is well. */
  public void setPaused() {
    desired = new Desired(Mode.PAUSED, Optional.empty());
    wakeup.signal();
  }

  /** A fault is within its grace, so a condition that is absent or Unknown must not turn False. */
  public void setUndecided() {
    desired = new Desired(Mode.UNDECIDED, Optional.empty());
    wakeup.signal();
  }

  /** For a pod that does not serve the node, and leaves the condition to the one that does. */
  public void leaveAlone() {
    desired = Desired.LEFT_ALONE;
  }

  /**
   * Removes this installation's line, and the whole condition if no line is left, because there may
   * be no watchdog to keep it up to date. An installation that remains writes it again.
   */
  @Override
  public void close() {
    thread.interrupt();
    try {
      if (desired.mode() != Mode.LEFT_ALONE && thread.join(SPACING)) {
        update(current -> {
          SharedCondition rest =
              SharedCondition.parse(current).with(installation, Optional.empty());
          return rest.lines().isEmpty() ? Optional.empty() : Optional.of(rest.toCondition());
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
        wakeup.await(Duration.ofDays(1));
        Optional<NodeView> view = node.get().filter(NodeView::isCurrent);
        Optional<Condition> current = view.flatMap(NodeView::condition);
        if (view.isPresent() && !withOwnLine(current).equals(current)) {
          Thread.sleep(delay.next());
          Thread.sleep(write());
          wakeup.signal();
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("The condition is no longer kept");
    }
  }

  private Optional<Condition> withOwnLine(Optional<Condition> current) {
    Desired now = desired;
    SharedCondition shown = SharedCondition.parse(current);
    if (now.mode() == Mode.LEFT_ALONE
        || (now.mode() == Mode.UNDECIDED && shown.problems().isEmpty())) {
      return current;
    }
    SharedCondition next = shown.with(installation, now.line());
    return Optional.of(
        now.mode() == Mode.PAUSED && next.lines().isEmpty()
            ? SharedCondition.PAUSED
            : next.toCondition());
  }

  /** Returns the time to wait before the next write. */
  private Duration write() {
    try {
      update(this::withOwnLine);
      backoff.reset();
      failures.recovered("The Node's condition can be written again");
      return SPACING;
    } catch (ApiFailure e) {
      if (!thread.isInterrupted()) {
        failures.failed(
            "Cannot write the Node's condition, which needs patch on nodes/status: "
                + e.getMessage());
      }
      return backoff.step(e);
    }
  }

  /**
   * Reads the Node again and patches it with its resourceVersion, so that a line that another
   * installation has just written is never lost.
   */
  private void update(UnaryOperator<Optional<Condition>> change) throws ApiFailure {
    for (int attempt = 1; ; attempt++) {
      // A list, because the RBAC grants no get.
      Map<String, String> query = Map.of("fieldSelector", "metadata.name=" + nodeName);
      List<JsonValue> nodes = api.get("/api/v1/nodes", query).get("items").items();
      if (nodes.isEmpty()) {
        return;
      }
      Optional<Condition> current = NodeView.of(nodes.getFirst()).condition();
      Optional<Condition> next = change.apply(current);
      try {
        if (!next.equals(current)) {
          patch(nodes.getFirst().get("metadata", "resourceVersion").text(), entry(current, next));
        }
        return;
      } catch (ApiFailure e) {
        if (e.code() != CONFLICT || attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private Json.Builder entry(Optional<Condition> current, Optional<Condition> next) {
    if (next.isEmpty()) {
      return Json.object().with("type", NodeView.CONDITION).with("$patch", "delete");
    }
    Instant now = wallClock.instant().truncatedTo(ChronoUnit.SECONDS);
    Json.Builder condition =
        Json.object()
            .with("type", NodeView.CONDITION)
            .with("status", next.get().status())
            .with("reason", next.get().reason())
            .with("message", next.get().message())
            .with("lastHeartbeatTime", now);
    if (current.isEmpty() || !current.get().status().equals(next.get().status())) {
      condition.with("lastTransitionTime", now);
    }
    return condition;
  }

  private void patch(String version, Object condition) throws ApiFailure {
    Json.Builder patch =
        Json.object()
            .with("metadata", Json.object().with("resourceVersion", version))
            .with("status", Json.object().with("conditions", List.of(condition)));
    api.send("PATCH", "/api/v1/nodes/" + nodeName + "/status", patch);
  }
}
