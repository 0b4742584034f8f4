package dev.holdfast.watchdog.kube;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.watchdog.observe.NodeView;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches this pod's own Node, and keeps the latest view of it. */
public final class NodeWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeWatch.class);

  private final String selector;
  private final Runnable changed;
  private final ListWatch<NodeView> watch;
  private final FailureLog failures = new FailureLog(LOG);
  private volatile Optional<NodeView> view = Optional.empty();
  private volatile Optional<String> failure = Optional.of("no answer yet");

  public NodeWatch(KubeApi api, String nodeName, Runnable changed) {
    this.selector = "metadata.name=" + nodeName;
    this.changed = changed;
    this.watch = new ListWatch<>(api, "/api/v1/nodes", selector, NodeView::of, new Listener());
  }

  public void start() {
    watch.start();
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
    watch.close();
  }

  private void fail(String why) {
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

  private final class Listener implements ListWatch.Listener<NodeView> {
    @Override
    public void onObjects(List<NodeView> nodes) {
      if (nodes.isEmpty()) {
        fail("there is no Node with " + selector + "; check NODE_NAME");
        return;
      }
      failure = Optional.empty();
      failures.recovered("The Node can be seen again");
      publish(Optional.of(nodes.getFirst()));
    }

    @Override
    public void onFailure(ApiFailure e) {
      fail(String.valueOf(e.getMessage()));
    }
  }
}
