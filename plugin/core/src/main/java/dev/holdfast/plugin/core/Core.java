package dev.holdfast.plugin.core;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.control.NodeChecks;
import dev.holdfast.plugin.core.control.StatusReport;
import dev.holdfast.plugin.core.control.Watchdog;
import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.core.deviceplugin.Resources;
import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import dev.holdfast.plugin.core.deviceplugin.SnapshotPublisher;
import dev.holdfast.plugin.core.deviceplugin.Sockets;
import dev.holdfast.plugin.core.deviceplugin.Worker;
import dev.holdfast.plugin.core.handover.Handover;
import dev.holdfast.plugin.core.handover.NodeLocks;
import dev.holdfast.plugin.core.inventory.Inventory;
import dev.holdfast.plugin.core.inventory.InventoryLoop;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Connects the core's state machines. {@link InventoryLoop} scans, {@link Resources} registers what
 * it finds, and {@link Handover} says when this pod may do so. This class starts no thread and
 * opens no file or socket, so the simulation can run it too.
 */
public final class Core implements Handover.Serving {
  /**
   * The kubelet, as the core reaches it.
   *
   * @param listed gives what the kubelet lists now, or nothing if it cannot be asked
   */
  public record Kubelet(
      Sockets sockets,
      AllocatedDevices records,
      Supplier<Optional<Map<String, HealthyIds>>> listed) {}

  /**
   * The node's files and locks.
   *
   * @param ownsNode whether this process has the owner's lock. Unlike {@code locks}, any thread may
   *     ask it
   */
  public record Node(
      NodeChecks.NodeFiles files,
      InventoryLoop.Reboots reboots,
      NodeLocks locks,
      BooleanSupplier ownsNode) {}

  /** {@code wakeInventory} makes the inventory's thread take its next step at once. */
  public record Threads(
      Scheduler loop, Worker locks, Allocations allocations, Runnable wakeInventory) {}

  private final Sockets sockets;
  private final Scheduler loop;
  private final Watchdog watchdog;
  private final Resources resources;
  private final NodeChecks checks;
  private final InventoryLoop inventory;
  private final Handover handover;

  /** Without {@code gapless}, a new pod serves nothing until the old one has gone. */
  public Core(
      Parts parts,
      Kubelet kubelet,
      Node node,
      Threads threads,
      Watchdog watchdog,
      boolean gapless) {
    this.sockets = kubelet.sockets();
    this.loop = threads.loop();
    this.watchdog = watchdog;
    resources =
        new Resources(sockets, threads.allocations(), loop, watchdog::changed, this::rescan);
    checks =
        new NodeChecks(
            parts.preparers(),
            node.files(),
            kubelet.records(),
            node.ownsNode(),
            loop,
            () -> loop.execute(watchdog::changed));
    SnapshotPublisher publisher = new SnapshotPublisher(resources, kubelet.listed(), loop);
    inventory =
        new InventoryLoop(
            new Inventory(parts, kubelet.records(), node.ownsNode(), node.files()::open, loop),
            node.reboots(),
            (snapshot, serving) -> {
              checks.prepare(snapshot, serving);
              publisher.publish(snapshot);
            },
            threads.wakeInventory());
    handover = new Handover(node.locks(), threads.locks(), this, loop, gapless, watchdog::changed);
  }

  /** Runs on the event loop, with the first poll of the locks. */
  public void startHandover(NodeLocks.State locks) {
    handover.start(locks);
  }

  /** A file in the kubelet's directory has changed. {@code kubeletRun} identifies kubelet.sock. */
  public void directoryChanged(Optional<String> kubeletRun) {
    handover.pollThen(() -> resources.directoryChanged(kubeletRun));
    inventory.directoryChanged();
  }

  public InventoryLoop inventory() {
    return inventory;
  }

  public StatusReport report(String instance) {
    return new StatusReport(instance, resources, handover, checks);
  }

  @Override
  public void prepare(Runnable then) {
    sockets.removeDeadSockets();
    inventory.setServing(true, () -> loop.execute(then));
  }

  @Override
  public void setMode(RegistrationMode mode) {
    if (mode == RegistrationMode.YIELD) {
      inventory.setServing(false, () -> {});
    }
    resources.setMode(mode);
  }

  @Override
  public void disconnect() {
    inventory.setServing(false, () -> {});
    resources.disconnect();
  }

  @Override
  public boolean isUsable() {
    return resources.snapshot().isUsable() && checks.takeoverObstacle().isEmpty();
  }

  @Override
  public boolean isSettled() {
    return resources.areSettled();
  }

  @Override
  public boolean isWatched() {
    return watchdog.isWatched();
  }

  /** Stops registering and sending lists. Allocate is still answered until {@link #close}. */
  void stop() {
    handover.stop();
    resources.setMode(RegistrationMode.YIELD);
  }

  void close() {
    resources.close();
  }

  /**
   * A device that Allocate has refused must leave the list, or the next pod would be given it too.
   */
  private void rescan() {
    inventory.rescan();
  }
}
