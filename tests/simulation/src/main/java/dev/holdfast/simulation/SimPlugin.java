package dev.holdfast.simulation;

import com.google.common.util.concurrent.MoreExecutors;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.plugin.core.Core;
import dev.holdfast.plugin.core.api.Config;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.control.ControlService;
import dev.holdfast.plugin.core.control.Heartbeats;
import dev.holdfast.plugin.core.control.NodeChecks;
import dev.holdfast.plugin.core.control.Watchdog;
import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.Worker;
import dev.holdfast.plugin.core.handover.NodeLocks;
import dev.holdfast.plugin.core.inventory.InventoryLoop;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ReregisterRequest;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.AllocateResponse;
import dev.holdfast.proto.deviceplugin.ContainerAllocateRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One run of the plugin: the core's {@link Core} and {@link ControlService}, on a model node. */
final class SimPlugin implements NodeChecks.NodeFiles, InventoryLoop.Reboots, Watchdog {
  final SimPod pod;
  final SimProcess process;
  final SimHost host;
  private final SimNode node;
  private final SimState state;
  private final SimLocks locks;
  private final SimSockets sockets;
  private final Core core;
  private final ControlService control;
  private Runnable cancelStep = () -> {};
  private boolean listens;

  SimPlugin(SimPod pod) {
    this.pod = pod;
    node = pod.installation.node;
    String instance = Integer.toString(node.random.nextInt());
    process = new SimProcess(node.time);
    state = new SimState(node, pod.installation.disk);
    locks = new SimLocks(this);
    sockets = new SimSockets(this);
    host = new SimHost(pod);
    // The model's locks and files answer at once.
    Allocations allocations = new Allocations(process, MoreExecutors.newDirectExecutorService());
    core =
        new Core(
            new Parts(host, Config.NONE, host, List.of(host)),
            new Core.Kubelet(sockets, new SimRecords(pod), node::askKubelet),
            new Core.Node(this, this, locks, locks::isOwner),
            new Core.Threads(
                process,
                new Worker(Runnable::run, Runnable::run),
                allocations,
                () -> stepAfter(Duration.ofMillis(1))),
            this,
            /* gapless= */ true);
    control =
        new ControlService(
            core.report(instance),
            new Heartbeats(process, allocations),
            allocations,
            core.inventory(),
            () -> false,
            pod::killPlugin);
    NodeLocks.State first = locks.poll();
    core.startHandover(first);
    stepAfter(core.inventory().start(first.isOwner()));
    node.time.after(Duration.ZERO, () -> listens = true);
  }

  /** As in DevicePlugin, the control socket comes after the event loop has the first scan. */
  boolean listens() {
    return listens;
  }

  PluginStatus status() {
    List<PluginStatus> reply = new ArrayList<>();
    control.getStatus(Nothing.getDefaultInstance(), Calls.observe(reply::add, _ -> {}));
    return reply.getFirst();
  }

  void wake() {
    control.wake(Nothing.getDefaultInstance(), Calls.observe(_ -> {}, _ -> {}));
  }

  void registerAgain(String resource) {
    reregister(ReregisterRequest.newBuilder().setResource(resource).setPrecaution(true));
  }

  void reregister(String resource, long registration) {
    reregister(
        ReregisterRequest.newBuilder()
            .setInstance(control.report().instance())
            .setResource(resource)
            .setRegistration(registration));
  }

  private void reregister(ReregisterRequest.Builder request) {
    control.reregister(request.build(), Calls.observe(_ -> {}, _ -> {}));
  }

  void directoryChanged() {
    core.directoryChanged(
        Optional.of(Integer.toString(node.kubelet.run()))
            .filter(_ -> missingKubeletSocket().isEmpty()));
  }

  /** The pool that it serves under this name. */
  Optional<Pool> pool(String resource) {
    return control.report().resources().snapshot().published().stream()
        .map(Snapshot.PublishedPool::pool)
        .filter(pool -> pool.name().toString().equals(resource))
        .findFirst();
  }

  /** Returns whether the container gets the device. */
  boolean allocate(String resource, String id) {
    List<AllocateResponse> reply = new ArrayList<>();
    control
        .allocations()
        .allocate(
            sockets.resource(resource),
            AllocateRequest.newBuilder()
                .addContainers(ContainerAllocateRequest.newBuilder().addIds(id))
                .build(),
            Calls.observe(reply::add, _ -> {}));
    return !reply.isEmpty();
  }

  /** The kernel closes a dead process's sockets and drops its locks. */
  void end() {
    process.end();
    node.kubelet.sockets.stream()
        .filter(socket -> socket.process.equals(process))
        .toList()
        .forEach(SimSocket::close);
    locks.drop();
  }

  @Override
  public Storage open(String name) {
    return state.open(name);
  }

  @Override
  public Optional<String> flush() {
    return state.flush();
  }

  @Override
  public Optional<Path> missingKubeletSocket() {
    return Optional.of(SimNode.KUBELET_SOCKET)
        .filter(_ -> pod.defect == SimPod.Defect.WRONG_KUBELET_DIRECTORY);
  }

  /** This node has no holdfast-boot. {@link RebootSimulation} covers that. */
  @Override
  public Snapshot review(Snapshot snapshot) {
    return snapshot;
  }

  @Override
  public void save(Snapshot snapshot) {}

  @Override
  public void changed() {
    pod.lookSoon();
  }

  @Override
  public boolean isWatched() {
    return pod.watchdog().isPresent();
  }

  private void stepAfter(Duration wait) {
    cancelStep.run();
    cancelStep = process.after(wait, () -> stepAfter(core.inventory().step()));
  }
}
