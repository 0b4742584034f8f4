package dev.holdfast.plugin.core;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.DirectoryWatch;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.node.InstallationDirectory;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.plugin.core.api.Config;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.api.Preparer;
import dev.holdfast.plugin.core.control.ControlService;
import dev.holdfast.plugin.core.control.Heartbeats;
import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.KubeletDirectory;
import dev.holdfast.plugin.core.deviceplugin.KubeletRecords;
import dev.holdfast.plugin.core.deviceplugin.ListPacer;
import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import dev.holdfast.plugin.core.deviceplugin.Worker;
import dev.holdfast.plugin.core.handover.LockFile;
import dev.holdfast.plugin.core.handover.NodeLocks;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.reboot.BootWait;
import dev.holdfast.plugin.core.reboot.PoolStore;
import dev.holdfast.proto.control.ControlGrpc;
import io.grpc.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gives {@link Core} its threads, sockets and files, and starts and stops them in order. */
public final class DevicePlugin implements AutoCloseable {
  private final NodePaths paths;
  private final UnixRpc rpc = new UnixRpc();
  private final Scheduler loop = Scheduler.on(rpc, new MonotonicClock());
  private final Allocations allocations = new Allocations(loop);
  private final Heartbeats heartbeats = new Heartbeats(loop, allocations);
  private final ExecutorService lockThread = Worker.newThread("locks");
  private final Wakeup inventoryWakeup = new Wakeup();
  private final KubeletDirectory directory;
  private final LockFile locks;
  private final PoolStore storedPools;
  private final Parts parts;
  private final Core core;
  private final ControlService control;
  private @Nullable Thread inventoryThread;
  private @Nullable DirectoryWatch watch;
  private @Nullable Server controlServer;

  /** {@code exit} is run when the watchdog asks the process to end. */
  public DevicePlugin(Settings settings, Function<Parts.Context, Parts> plugin, Runnable exit) {
    paths = settings.paths();
    String instance = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
    KubeletRecords records =
        new KubeletRecords(paths.pluginDir(), rpc, settings.podResourcesSocket(), this::grantsIn);
    ListPacer pacer = new ListPacer(paths.pluginDir(), records::healthyIds, loop);
    directory =
        new KubeletDirectory(paths.pluginDir(), paths.pluginDir(), instance, pacer, rpc, loop);
    directory.warmUp();
    StateDirectory state =
        InstallationDirectory.of(
            paths, () -> PodList.ask(rpc, settings.podResourcesSocket()).pods());
    locks = new LockFile(state.path());
    storedPools = new PoolStore(state, settings.podUid());
    parts =
        plugin.apply(
            new Parts.Context(
                state, records, locks::isOwner, loop, () -> loop.execute(heartbeats::changed)));
    core =
        new Core(
            parts,
            new Core.Kubelet(directory, records, records::healthyIds),
            new Core.Node(
                new StoredFiles(state, paths.kubeletSocket()),
                new BootWait(paths.pluginDir(), records, storedPools, loop),
                locks,
                locks::isOwner),
            new Core.Threads(
                loop, new Worker(lockThread, loop), allocations, inventoryWakeup::signal),
            heartbeats,
            settings.handover());
    control =
        new ControlService(
            core.report(instance),
            heartbeats,
            allocations,
            core.inventory(),
            directory::isDeleted,
            exit);
  }

  /** Starts to serve. It fails only if the control socket cannot be made. */
  public void start() throws IOException {
    NodeLocks.State first = locks.poll();
    locks.releaseThread();
    directory.removeDeadSockets();
    loop.execute(() -> core.startHandover(first));
    // The watch's thread reads the disk for the event loop.
    watch =
        new DirectoryWatch(
            List.of(paths.pluginDir()), () -> core.directoryChanged(directory.kubeletRun()));
    // The first scan comes after the handover's start, so that its lists register at once.
    Duration wait = core.inventory().start(first.isOwner());
    inventoryThread =
        Thread.ofPlatform().name("inventory").daemon().start(() -> runInventory(wait));
    loop.execute(() -> heartbeats.start(control.report().checks()::isScanStalled));

    // Last: the watchdog takes a socket that accepts and never answers for a frozen plugin.
    Path socket = paths.controlSocket().toAbsolutePath();
    Files.createDirectories(requireNonNull(socket.getParent()));
    if (SocketState.of(socket) == SocketState.LISTENING) {
      throw new IOException("another plugin is listening on it");
    }
    Files.deleteIfExists(socket);
    controlServer = rpc.serve(socket, ControlGrpc.bindService(control));
    allocations.warmUp();
  }

  public void reload() {
    core.inventory().configure(Config::reload);
  }

  /** Answers the Allocate calls in flight, ends the streams, and only then releases the locks. */
  @Override
  public void close() {
    if (inventoryThread != null) {
      inventoryThread.interrupt();
    }
    if (watch != null) {
      watch.close();
    }
    CompletableFuture.runAsync(core::stop, rpc.loop()).join();
    allocations.drained().join();
    CompletableFuture.runAsync(core::close, rpc.loop()).join();
    directory.close();
    parts.preparers().forEach(Preparer::close);
    releaseLocks();
    if (controlServer != null) {
      controlServer.shutdownNow();
    }
    rpc.close();
    allocations.close();
  }

  private List<Grant> grantsIn(Map<String, String> envs) {
    return parts.hardware().grantsIn(envs);
  }

  private void runInventory(Duration first) {
    try {
      for (Duration wait = first; ; wait = core.inventory().step()) {
        inventoryWakeup.await(wait);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * It does not wait long for a stalled lock file: the end of the process releases the locks too.
   */
  private void releaseLocks() {
    CompletableFuture.runAsync(
            () -> {
              // First, because the next pod deletes stopped.json once it has the lock.
              storedPools.markStopped();
              locks.close();
            },
            lockThread)
        .completeOnTimeout(null, 1, TimeUnit.SECONDS)
        .join();
    lockThread.shutdown();
  }
}
