package dev.holdfast.plugin.inventory;

import dev.holdfast.common.time.Wakeup;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Snapshot;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refreshes the inventory on a thread of its own, where reads may block. Other threads never touch
 * the inventory: they queue requests, which that thread runs.
 */
public final class InventoryLoop implements AutoCloseable {
  /** Readies the node for the pools, or only tries whether it could if this pod does not serve. */
  public interface Preparer {
    void prepare(Snapshot snapshot, boolean serving);
  }

  /** Does the plugin's part in keeping pods through a reboot. */
  public interface Reboots {
    /** Adds what the pods from before a reboot need. */
    Snapshot review(Snapshot snapshot);

    /** Stores what the next reboot needs. Only the pod that serves calls this. */
    void save(Snapshot snapshot);
  }

  private static final Logger LOG = LoggerFactory.getLogger(InventoryLoop.class);

  private final Inventory inventory;
  private final Reboots reboots;
  private final Preparer preparer;
  private final Consumer<Snapshot> publish;
  private final Queue<Runnable> requests = new LinkedBlockingQueue<>();
  private final Wakeup wakeup = new Wakeup();
  private final Thread thread = Thread.ofPlatform().name("inventory").daemon().unstarted(this::run);
  private Set<Problem> logged = Set.of();
  private boolean serving;
  private volatile boolean wantsEachWrite;

  /** {@code preparer} readies the node for the pools, before {@code publish} hands them on. */
  public InventoryLoop(
      Inventory inventory, Reboots reboots, Preparer preparer, Consumer<Snapshot> publish) {
    this.inventory = inventory;
    this.reboots = reboots;
    this.preparer = preparer;
    this.publish = publish;
  }

  /** Publishes the first snapshot on the caller's thread, and then starts the loop. */
  public void start(boolean servesNow) {
    serving = servesNow;
    refresh();
    inventory.releaseThread();
    thread.start();
  }

  public void setLabels(Map<String, String> labels) {
    request(() -> inventory.setLabels(labels));
  }

  public void confirmLoss(String resource) {
    request(() -> inventory.confirmLoss(resource));
  }

  public void rescan() {
    request(inventory::rescan);
  }

  /** The kubelet may have written its checkpoint. Any thread may call this. */
  public void directoryChanged() {
    if (wantsEachWrite) {
      wakeup.signal();
    }
  }

  public void reload() {
    request(inventory::forceReload);
  }

  /**
   * Of two pods, only the one that serves changes the node. {@code then} runs once it is prepared.
   */
  public void setServing(boolean servesNow, Runnable then) {
    request(() -> {
      if (servesNow && !serving) {
        inventory.loadStoredState();
      }
      serving = servesNow;
      refresh();
      then.run();
    });
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void request(Runnable change) {
    requests.add(change);
    wakeup.signal();
  }

  private void run() {
    try {
      while (true) {
        wakeup.await(inventory.nextRefresh());
        for (Runnable change = requests.poll(); change != null; change = requests.poll()) {
          change.run();
        }
        refresh();
      }
    } catch (InterruptedException e) {
      LOG.debug("The inventory has stopped");
    }
  }

  private void refresh() {
    Snapshot found = inventory.refresh();
    Snapshot snapshot = reboots.review(found);
    wantsEachWrite = found.ownership().wantsEachWrite();
    if (thread.isInterrupted()) {
      return;
    }
    logNew(snapshot.problems());
    preparer.prepare(snapshot, serving);
    publish.accept(snapshot);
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
