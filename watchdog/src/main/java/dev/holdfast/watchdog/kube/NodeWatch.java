package dev.holdfast.watchdog.kube;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.watchdog.observe.NodeView;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches this pod's own Node from a thread of its own, and keeps the latest view of it. */
public final class NodeWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeWatch.class);
  private static final String NODES = "/api/v1/nodes";
  private static final int GONE = 410;
  // A server that ends every watch at once is failing, however cleanly it does so.
  private static final Duration SHORTEST_WATCH = Duration.ofSeconds(1);

  private final KubeApi api;
  private final String selector;
  private final Runnable changed;
  private final InstantSource clock = new MonotonicClock();
  private final FailureLog failures = new FailureLog(LOG);
  private final Backoff backoff = new Backoff();
  private final Thread thread =
      Thread.ofPlatform().name("node-watch").daemon().unstarted(this::run);
  private volatile Optional<NodeView> view = Optional.empty();
  private volatile Optional<String> failure = Optional.of("no answer yet");
  private String version = "";

  public NodeWatch(KubeApi api, String nodeName, Runnable changed) {
    this.api = api;
    this.selector = "metadata.name=" + nodeName;
    this.changed = changed;
  }

  public void start() {
    thread.start();
  }

  /** Empty until the Node has been seen once. */
  public Optional<NodeView> view() {
    return view;
  }

  /** Why the view is not current; empty if it is. */
  public Optional<String> failure() {
    return failure;
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run() {
    try {
      while (!thread.isInterrupted()) {
        try {
          listThenWatch();
        } catch (ApiFailure e) {
          // After 410 the list is simply due again; anything else means that changes may go unseen.
          if (e.code() != GONE && !thread.isInterrupted()) {
            onFailure(String.valueOf(e.getMessage()));
          }
          Thread.sleep(backoff.step(e));
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("The Node watch has stopped");
    }
  }

  /** Returns when the watch falls silent: the next list tells a quiet cluster from an outage. */
  private void listThenWatch() throws ApiFailure, InterruptedException {
    // Version 0 is served from the API server's cache, and spares etcd.
    JsonValue list = api.get(NODES, Map.of("fieldSelector", selector, "resourceVersion", "0"));
    version = list.get("metadata", "resourceVersion").text();
    List<JsonValue> nodes = list.get("items").items();
    onNode(nodes.isEmpty() ? JsonValue.ABSENT : nodes.getFirst());
    while (true) {
      Instant started = clock.instant();
      KubeApi.WatchEnd end = api.watch(NODES, selector, version, this::onChange);
      if (Durations.elapsed(started, SHORTEST_WATCH, clock.instant())) {
        backoff.reset();
      }
      if (end == KubeApi.WatchEnd.SILENT) {
        return;
      }
      Thread.sleep(backoff.step());
    }
  }

  private void onChange(KubeApi.Change change) {
    backoff.reset();
    version = change.object().get("metadata", "resourceVersion").text();
    if (!change.type().equals("BOOKMARK")) {
      onNode(change.type().equals("DELETED") ? JsonValue.ABSENT : change.object());
    }
  }

  private void onNode(JsonValue node) {
    if (!node.isPresent()) {
      onFailure("there is no Node with " + selector + "; check NODE_NAME");
      return;
    }
    failure = Optional.empty();
    failures.recovered("The Node can be seen again");
    publish(Optional.of(NodeView.of(node)));
  }

  private void onFailure(String why) {
    failure = Optional.of(why);
    failures.failed(
        "The Node cannot be seen, so repairs go by the kubelet alone and events wait: " + why);
    publish(view.map(NodeView::asStale));
  }

  private void publish(Optional<NodeView> next) {
    if (!next.equals(view)) {
      view = next;
      changed.run();
    }
  }
}
