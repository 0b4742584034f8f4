package dev.holdfast.watchdog.api;

import dev.holdfast.common.log.Outage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Alarm;
import dev.holdfast.watchdog.diagnose.Notice;
import dev.holdfast.watchdog.observe.NodeView;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a condition on the Node in step with the alerts. It writes only when the two differ. */
public final class NodeCondition implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeCondition.class);
  // Leaves the watch time to show a write, and bounds the rate if something else fights over it.
  private static final Duration SPACING = Duration.ofSeconds(2);

  private final KubeApi api;
  private final String path;
  private final Supplier<Optional<NodeView>> node;
  private final InstantSource clock;
  private final Alarm alarm = new Alarm();
  private final Retry retry = new Retry();
  private final Outage outage = new Outage(LOG);
  private final Thread thread = Thread.ofPlatform().name("condition").daemon().unstarted(this::run);
  private volatile List<String> wanted = List.of();

  public NodeCondition(
      KubeApi api, String nodeName, Supplier<Optional<NodeView>> node, InstantSource clock) {
    this.api = api;
    this.path = "/api/v1/nodes/" + nodeName + "/status";
    this.node = node;
    this.clock = clock;
  }

  public void start() {
    thread.start();
  }

  /** {@code problem} is empty when all is well. */
  public void show(Optional<Notice> problem) {
    wanted =
        problem
            .map(notice ->
                List.of(
                    "True",
                    notice.reason().text(),
                    Text.shorten(Text.oneLine(notice.message()), 1000)))
            .orElse(
                List.of(
                    "False", "ResourcesServed", "Every resource that Holdfast watches is served."));
    alarm.ring();
  }

  /** For a pod that does not serve the node, and leaves the condition to the one that does. */
  public void leaveAlone() {
    wanted = List.of();
  }

  /** Removes the condition: nobody would keep it true. */
  @Override
  public void close() {
    thread.interrupt();
    try {
      if (!wanted.isEmpty() && thread.join(SPACING)) {
        patch(Json.object("type", NodeView.CONDITION, "$patch", "delete"));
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
        List<String> next = wanted;
        Optional<NodeView> view = node.get().filter(NodeView::current);
        if (!next.isEmpty() && view.isPresent() && !view.get().condition().equals(next)) {
          Thread.sleep(write(next, view.get().condition()) ? SPACING : retry.next());
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("The condition is no longer kept");
    }
  }

  private boolean write(List<String> next, List<String> shown) {
    Instant now = clock.instant().truncatedTo(ChronoUnit.SECONDS);
    Map<String, Object> condition =
        Json.object(
            "type",
            NodeView.CONDITION,
            "status",
            next.get(0),
            "reason",
            next.get(1),
            "message",
            next.get(2),
            "lastHeartbeatTime",
            now);
    if (shown.isEmpty() || !shown.getFirst().equals(next.getFirst())) {
      condition.put("lastTransitionTime", now);
    }
    try {
      patch(condition);
      retry.succeeded();
      outage.recovered("The Node's condition can be written again");
      return true;
    } catch (ApiFailure e) {
      outage.failed(
          "Cannot write the Node's condition, which needs patch on nodes/status: "
              + e.getMessage());
      return false;
    }
  }

  private void patch(Object condition) throws ApiFailure {
    var _ =
        api.send(
            "PATCH", path, Json.object("status", Json.object("conditions", List.of(condition))));
  }
}
