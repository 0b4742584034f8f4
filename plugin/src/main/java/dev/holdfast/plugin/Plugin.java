package dev.holdfast.plugin;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.DirectoryWatch;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.node.ReleaseDirectory;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.boot.BootWait;
import dev.holdfast.plugin.boot.PoolStore;
import dev.holdfast.plugin.cli.Command;
import dev.holdfast.plugin.control.ControlService;
import dev.holdfast.plugin.control.CpuPinning;
import dev.holdfast.plugin.control.Heartbeats;
import dev.holdfast.plugin.control.NodeChecks;
import dev.holdfast.plugin.control.StatusReport;
import dev.holdfast.plugin.deviceplugin.Allocations;
import dev.holdfast.plugin.deviceplugin.KubeletDirectory;
import dev.holdfast.plugin.deviceplugin.KubeletRecords;
import dev.holdfast.plugin.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.deviceplugin.Resources;
import dev.holdfast.plugin.deviceplugin.Scheduler;
import dev.holdfast.plugin.deviceplugin.SnapshotPublisher;
import dev.holdfast.plugin.deviceplugin.Worker;
import dev.holdfast.plugin.handover.Handover;
import dev.holdfast.plugin.handover.LockFile;
import dev.holdfast.plugin.handover.NodeLocks;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.inventory.Inventory;
import dev.holdfast.plugin.inventory.InventoryLoop;
import dev.holdfast.plugin.node.NodePreparer;
import dev.holdfast.plugin.pinning.Pinner;
import dev.holdfast.proto.control.ControlGrpc;
import io.grpc.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Wires the serving process together, and starts and stops its parts in order. */
public final class Plugin implements AutoCloseable {
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(1);

  private final Command.Serve settings;
  private final UnixRpc rpc = new UnixRpc();
  private final Scheduler scheduler;
  private final Allocations allocations;
  private final KubeletDirectory directory;
  private final Heartbeats heartbeats;
  private final Resources resources;
  private final Host host;
  private final CpuPinning pinning;
  private final InventoryLoop inventory;
  private final LockFile locks;
  private final PoolStore storedPools;
  private final ExecutorService lockThread = Worker.newThread("locks");
  private final Handover handover;
  private final ControlService control;
  private @Nullable DirectoryWatch watch;
  private @Nullable Server controlServer;

  /** {@code exit} is run when the watchdog asks the process to end. */
  public Plugin(Command.Serve settings, Runnable exit) {
    this.settings = settings;
    NodePaths paths = settings.paths();
    String instance = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
    scheduler = Scheduler.on(rpc, new MonotonicClock());
    allocations = new Allocations(scheduler);
    directory = new KubeletDirectory(paths.pluginDir(), instance, rpc, scheduler);
    directory.warmUp();
    heartbeats = new Heartbeats(scheduler, allocations);
    KubeletRecords kubelet =
        new KubeletRecords(
            paths.pluginDir(), rpc, settings.podResourcesSocket(), Families::grantsIn);
    resources = new Resources(directory, allocations, scheduler, heartbeats::changed, this::rescan);

    host = new Host(paths.hostRoot(), scheduler, READ_TIMEOUT);
    StateDirectory state =
        ReleaseDirectory.of(paths, () -> PodList.ask(rpc, settings.podResourcesSocket()).pods());
    locks = new LockFile(state.path());
    storedPools = new PoolStore(state);
    NodeChecks checks =
        new NodeChecks(
            paths,
            host,
            new NodePreparer(paths.hostRoot(), settings.families(), state, kubelet, scheduler),
            state,
            kubelet,
            locks::isOwner,
            scheduler,
            () -> scheduler.execute(heartbeats::changed));
    pinning =
        settings.families().cpuPinning()
            ? Pinner.start(
                settings.nriSocket(),
                paths.pluginDir(),
                locks::isOwner,
                scheduler,
                () -> scheduler.execute(heartbeats::changed))
            : CpuPinning.OFF;
    inventory =
        new InventoryLoop(
            new Inventory(
                settings.config(),
                Families.loader(settings.families()),
                host,
                kubelet,
                locks::isOwner,
                state::open,
                scheduler),
            new BootWait(kubelet, storedPools, scheduler),
            (snapshot, serving) -> {
              checks.prepare(snapshot, serving);
              pinning.prepare(snapshot, serving);
            },
            new SnapshotPublisher(resources, kubelet, scheduler)::publish);
    handover =
        new Handover(
            locks,
            new Worker(lockThread, scheduler),
            new HandoverServing(resources, inventory, checks, heartbeats, directory, scheduler),
            scheduler,
            settings.handover(),
            heartbeats::changed);
    control =
        new ControlService(
            new StatusReport(instance, resources, handover, directory, checks, pinning),
            heartbeats,
            allocations,
            inventory::setLabels,
            inventory::confirmLoss,
            exit);
  }

  /** Starts to serve. It fails only if the control socket cannot be made. */
  public void start() throws IOException {
    NodeLocks.State first = locks.poll();
    locks.releaseThread();
    directory.removeDeadSockets();
    // Queued first, so that the first snapshot registers as soon as it is published.
    scheduler.execute(() -> handover.start(first));
    watch = new DirectoryWatch(List.of(settings.paths().pluginDir()), this::directoryChanged);
    inventory.start(first.isOwner());
    scheduler.execute(heartbeats::start);
    // Last: the watchdog takes a socket that accepts and never answers for a frozen plugin.
    Path socket = settings.paths().controlSocket().toAbsolutePath();
    Files.createDirectories(requireNonNull(socket.getParent()));
    if (SocketState.of(socket) == SocketState.LISTENING) {
      throw new IOException("another plugin is listening on it");
    }
    Files.deleteIfExists(socket);
    controlServer = rpc.serve(socket, ControlGrpc.bindService(control));
    allocations.warmUp();
  }

  public void reload() {
    inventory.reload();
  }

  /** Answers the Allocate calls in flight, ends the streams, and only then releases the locks. */
  @Override
  public void close() {
    inventory.close();
    if (watch != null) {
      watch.close();
    }
    CompletableFuture.runAsync(
            () -> {
              handover.stop();
              resources.setMode(RegistrationMode.YIELD);
            },
            rpc.loop())
        .join();
    allocations.drained().join();
    CompletableFuture.runAsync(resources::close, rpc.loop()).join();
    directory.close();
    pinning.close();
    releaseLocks();
    if (controlServer != null) {
      controlServer.shutdownNow();
    }
    rpc.close();
    allocations.close();
    host.close();
  }

  /**
   * A device that Allocate has refused must leave the list, or the next pod would be given it too.
   */
  private void rescan() {
    inventory.rescan();
  }

  /** Runs on the watch's thread, which reads the disk for the event loop. */
  private void directoryChanged() {
    Optional<String> kubeletRun = directory.kubeletRun();
    handover.pollThen(() -> resources.directoryChanged(kubeletRun));
    inventory.directoryChanged();
  }

  /**
   * It does not wait long for a stalled lock file: the end of the process releases the locks too.
   */
  private void releaseLocks() {
    CompletableFuture.runAsync(
            () -> {
              // First, so that it is older than the lists that the next pod sends.
              storedPools.markStopped();
              locks.close();
            },
            lockThread)
        .completeOnTimeout(null, 1, TimeUnit.SECONDS)
        .join();
    lockThread.shutdown();
  }
}
