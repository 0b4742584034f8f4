package dev.holdfast.plugin;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.FolderWatch;
import dev.holdfast.common.files.StateFolder;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.node.ReleaseFolder;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.settings.NodePaths;
import dev.holdfast.common.time.SteadyClock;
import dev.holdfast.plugin.cli.Command;
import dev.holdfast.plugin.control.ControlService;
import dev.holdfast.plugin.control.NodeChecks;
import dev.holdfast.plugin.control.Pulses;
import dev.holdfast.plugin.control.StatusReport;
import dev.holdfast.plugin.handover.Handover;
import dev.holdfast.plugin.handover.LockFile;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.inventory.Inventory;
import dev.holdfast.plugin.inventory.InventoryLoop;
import dev.holdfast.plugin.kubelet.Allocations;
import dev.holdfast.plugin.kubelet.KubeletFolder;
import dev.holdfast.plugin.kubelet.KubeletRecords;
import dev.holdfast.plugin.kubelet.Resources;
import dev.holdfast.plugin.kubelet.Stance;
import dev.holdfast.plugin.kubelet.Timers;
import dev.holdfast.plugin.prepare.NodePreparer;
import dev.holdfast.plugin.prepare.Preflight;
import io.grpc.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The serving process, wired by hand. */
public final class Plugin implements AutoCloseable {
  private static final Duration READ_PATIENCE = Duration.ofSeconds(1);

  private final Command.Serve settings;
  private final UnixRpc rpc = new UnixRpc();
  private final Timers timers;
  private final Allocations allocations;
  private final KubeletFolder folder;
  private final Pulses pulses;
  private final Resources resources;
  private final Host host;
  private final InventoryLoop inventory;
  private final LockFile locks;
  private final Handover handover;
  private final ControlService control;
  private @Nullable FolderWatch watch;
  private @Nullable Server controlServer;

  /** {@code exit} is run when the watchdog asks the process to end. */
  public Plugin(Command.Serve settings, Runnable exit) {
    this.settings = settings;
    NodePaths paths = settings.paths();
    String instance = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
    timers = Timers.on(rpc.loop(), new SteadyClock());
    allocations = new Allocations(timers);
    folder = new KubeletFolder(paths.pluginDir(), instance, rpc, timers);
    pulses = new Pulses(timers, allocations);
    KubeletRecords kubelet =
        new KubeletRecords(
            paths.pluginDir(), rpc, settings.podResourcesSocket(), Families::hardwareIn);
    resources =
        new Resources(
            folder, allocations, timers, kubelet::tallies, pulses::changed, this::recheckHolders);
    host = new Host(paths.hostRoot(), timers, READ_PATIENCE);
    StateFolder state =
        ReleaseFolder.of(paths, () -> PodList.ask(rpc, settings.podResourcesSocket()).pods());
    locks = new LockFile(state.path());
    NodeChecks checks =
        new NodeChecks(
            paths,
            host,
            new Preflight(
                new NodePreparer(paths.hostRoot(), settings.families(), state), kubelet, timers),
            state,
            kubelet,
            locks::isOwner,
            timers,
            () -> onLoop(pulses::changed));
    inventory =
        new InventoryLoop(
            new Inventory(
                settings.config(),
                Families.loader(settings.families()),
                host,
                kubelet,
                locks::isOwner,
                state::open,
                timers),
            checks,
            resources::publish);
    handover =
        new Handover(
            locks,
            new HandoverServing(resources, inventory, checks, pulses, folder, timers),
            timers,
            settings.handover(),
            pulses::changed);
    control =
        new ControlService(
            new StatusReport(instance, resources, handover, folder, checks),
            pulses,
            allocations,
            inventory::setLabels,
            exit);
  }

  /** Starts to serve. It fails only if the control socket cannot be made. */
  public void start() throws IOException {
    boolean owner = locks.tryOwn();
    folder.removeDeadSockets();
    watch =
        new FolderWatch(
            List.of(settings.paths().pluginDir()),
            () ->
                onLoop(() -> {
                  handover.look();
                  resources.folderChanged();
                }));
    // Queued first, so that the first snapshot registers as soon as it is published.
    onLoop(() -> handover.start(owner));
    inventory.start(owner);
    onLoop(pulses::start);
    // Last: the watchdog takes a socket that accepts and never answers for a frozen plugin.
    Path socket = settings.paths().controlSocket().toAbsolutePath();
    Files.createDirectories(requireNonNull(socket.getParent()));
    if (SocketState.of(socket) == SocketState.LISTENING) {
      throw new IOException("another plugin is listening on it");
    }
    Files.deleteIfExists(socket);
    controlServer = rpc.serve(socket, control.bindService());
    allocations.warmUp();
  }

  public void reload() {
    inventory.reload();
  }

  /** Answers the Allocate calls in flight, ends the streams, and only then lets go of the node. */
  @Override
  public void close() {
    inventory.close();
    if (watch != null) {
      watch.close();
    }
    CompletableFuture.runAsync(
            () -> {
              handover.stop();
              resources.take(Stance.YIELD);
            },
            rpc.loop())
        .join();
    allocations.drained().join();
    CompletableFuture.runAsync(resources::close, rpc.loop()).join();
    folder.close();
    locks.close();
    if (controlServer != null) {
      controlServer.shutdownNow();
    }
    rpc.close();
    allocations.close();
    host.close();
  }

  /** A device that Allocate has refused must leave the list, or the next pod would draw it too. */
  private void recheckHolders() {
    inventory.recheckHolders();
  }

  private void onLoop(Runnable task) {
    timers.after(Duration.ZERO, task);
  }
}
