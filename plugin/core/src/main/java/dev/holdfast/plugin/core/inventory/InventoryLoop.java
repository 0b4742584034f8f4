package dev.holdfast.plugin.core.inventory;

import dev.holdfast.plugin.core.api.Config;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refreshes the inventory and publishes each snapshot, on a thread where reads may block. Other
 * threads never touch the inventory: they queue requests, which the next step runs.
 */
public final class InventoryLoop {
  /** Does the plugin's part in keeping pods through a reboot. */
  public interface Reboots {
    /** Adds what the pods from before a reboot need. */
    Snapshot review(Snapshot snapshot);

    /** Stores what the next reboot needs. Only the pod that serves calls this. */
    void save(Snapshot snapshot);
  }

  /**
   * Prepares the node for a snapshot's pools if this pod serves, and hands them to the event loop.
   */
  public interface Publisher {
    void publish(Snapshot snapshot, boolean serving);
  }

  private static final Logger LOG = LoggerFactory.getLogger(InventoryLoop.class);

  private final Inventory inventory;
  private final Reboots reboots;
  private final Publisher publisher;
  private final Runnable wake;
  private final Queue<Runnable> requests = new LinkedBlockingQueue<>();
  private Set<Problem> logged = Set.of();
  private boolean serving;
  private volatile boolean wantsEachWrite;

  /** {@code wake} makes the caller of {@link #step} call it again at once. */
  public InventoryLoop(Inventory inventory, Reboots reboots, Publisher publisher, Runnable wake) {
    this.inventory = inventory;
    this.reboots = reboots;
    this.publisher = publisher;
    this.wake = wake;
  }

  /** Takes the first step. Another thread may take the later ones. */
  public Duration start(boolean servesNow) {
    serving = servesNow;
    Duration wait = step();
    inventory.releaseThread();
    return wait;
  }

  /** Runs the requests, scans and publishes. Returns the time until the next step is due. */
  public Duration step() {
    for (Runnable change = requests.poll(); change != null; change = requests.poll()) {
      change.run();
    }
    refresh();
    return inventory.config().nextScan();
  }

  public void configure(Consumer<Config> change) {
    request(() -> change.accept(inventory.config()));
  }

  public void rescan() {
    request(inventory::rescan);
  }

  /** The kubelet may have written its checkpoint. */
  public void directoryChanged() {
    if (wantsEachWrite) {
      wake.run();
    }
  }

  /**
   * Of two pods, only the one that serves changes the node. {@code then} runs once the node is
   * prepared.
   */
  public void setServing(boolean servesNow, Runnable then) {
    request(() -> {
      if (servesNow && !serving) {
        inventory.load();
      }
      serving = servesNow;
      refresh();
      then.run();
    });
  }

  private void request(Runnable change) {
    requests.add(change);
    wake.run();
  }

  private void refresh() {
    Snapshot found = inventory.refresh();
    Snapshot snapshot = reboots.review(found);
    wantsEachWrite = found.ownership().wantsEachWrite();
    // The process is stopping, and the interrupt may have cut the scan short.
    if (Thread.currentThread().isInterrupted()) {
      return;
    }
    logNew(snapshot.problems());
    publisher.publish(snapshot, serving);
    // After publishing, because the first list must not wait for the disk.
    if (serving) {
      inventory.save();
      reboots.save(found);
    }
  }

  private void logNew(List<Problem> problems) {
    for (Problem problem : problems) {
      if (!logged.contains(problem)) {
        switch (problem.severity()) {
          case ERROR -> LOG.error("{}", problem.message());
          case WARNING -> LOG.warn("{}", problem.message());
          case NOTE -> LOG.info("{}", problem.message());
        }
      }
    }
    logged = Set.copyOf(problems);
  }
}
