package dev.holdfast.watchdog.kube;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Safeguard;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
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
  private volatile Safeguard.Health health = new Safeguard.Untested();
  private volatile Safeguard.Health access = new Safeguard.Untested();
  private final CountDownLatch asked = new CountDownLatch(1);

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

  /** Whether the view is current. */
  public Safeguard.Health health() {
    return health;
  }

  /** Whether the API server lets this pod read the Node. */
  public Safeguard.Health access() {
    return access;
  }

  /** Returns once the first list has been answered, or has failed. */
  void awaitFirstAnswer() throws InterruptedException {
    asked.await();
  }

  @Override
  public void close() {
    watch.close();
  }

  private void fail(String why) {
    failures.failed("The Node cannot be seen, so repairs go by the kubelet alone: " + why);
    publish(view.map(NodeView::asStale), new Safeguard.Fails(why));
  }

  /** Cluster reads the health and then the view, so the view is set first and is never older. */
  private void publish(Optional<NodeView> next, Safeguard.Health nextHealth) {
    boolean differs = !next.equals(view) || asked.getCount() > 0;
    view = next;
    health = nextHealth;
    asked.countDown();
    if (differs) {
      changed.run();
    }
  }

  private final class Listener implements ListWatch.Listener<NodeView> {
    @Override
    public void onObjects(List<NodeView> nodes) {
      access = new Safeguard.Works();
      if (nodes.isEmpty()) {
        fail("there is no Node with " + selector + "; check NODE_NAME");
        return;
      }
      failures.recovered("The Node can be seen again");
      publish(Optional.of(nodes.getFirst()), new Safeguard.Works());
    }

    @Override
    public void onFailure(ApiFailure e) {
      access =
          e.isDenial()
              ? new Safeguard.Fails(
                  e.withFix("Grant its service account list and watch on nodes, as the chart does"))
              : new Safeguard.Untested();
      fail(String.valueOf(e.getMessage()));
    }
  }
}
