package dev.holdfast.simulation;

import static java.util.Objects.requireNonNull;

import dev.holdfast.plugin.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.deviceplugin.Worker;
import dev.holdfast.plugin.handover.Handover;
import dev.holdfast.plugin.handover.NodeLocks;
import dev.holdfast.plugin.handover.Takeover;
import dev.holdfast.plugin.inventory.Inventory;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.ownership.AllocatedDevices;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PluginStatus;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** One run of the plugin: the production {@link Handover} and {@link Takeover}, on model locks. */
final class SimPlugin implements Handover.Serving, NodeLocks {
  final SimPod pod;
  final SimProcess process;
  final Handover handover;
  final Map<String, SimResource> resources = new TreeMap<>();
  private final SimRelease release;
  private final SimNode node;
  private final String instance;
  private final SimState state;
  private final SimInventory inventory;
  private final Map<String, SimResource> withdrawn = new HashMap<>();
  private RegistrationMode mode = RegistrationMode.YIELD;
  private boolean serving;
  private String takeoverObstacle = "";
  private Optional<String> stateFailure = Optional.empty();

  SimPlugin(SimPod pod) {
    this.pod = pod;
    release = pod.release;
    node = release.node;
    instance = Integer.toString(node.random.nextInt());
    process = new SimProcess(node.time);
    state = new SimState(node, release.disk);
    inventory = new SimInventory(pod, () -> equals(release.owner), state);
    // The model locks answer at once.
    Worker inline = new Worker(Runnable::run, Runnable::run);
    handover = new Handover(this, inline, this, process, true, pod::lookSoon);
    NodeLocks.State first = poll();
    serving = first.isOwner();
    scanRegularly();
    handover.start(first);
  }

  void recheck() {
    inventory.recheck();
    pod.lookSoon();
    process.soon(this::scan);
  }

  void wake() {
    handover.pollThen(() -> resources.values().forEach(resource -> resource.registrar.wake()));
  }

  void directoryChanged() {
    handover.pollThen(() -> resources.values().forEach(SimResource::checkSocket));
  }

  /** The kernel closes a dead process's sockets and drops its locks. */
  void end() {
    process.end();
    node.kubelet.sockets.stream()
        .filter(socket -> socket.process.equals(process))
        .toList()
        .forEach(SimSocket::close);
    stopSucceeding();
    if (equals(release.owner)) {
      release.owner = null;
    }
  }

  /** The exclusive pools write a file for each device. */
  Map<String, String> allocateObstacles() {
    Map<String, String> obstacles = new TreeMap<>();
    if (node.closedDirectories > 0 || pod.defect == SimPod.Defect.READ_ONLY_DIRECTORY) {
      pod.config.pools().keySet().forEach(name -> obstacles.put(name, "Permission denied"));
    }
    return obstacles;
  }

  PluginStatus status() {
    handover.updateReadiness();
    PluginStatus.Builder status =
        PluginStatus.newBuilder()
            .setInstance(instance)
            .setRole(handover.role())
            .setReady(handover.isReady())
            .setTakeoverObstacle(takeoverObstacle)
            .addConfigFiles(ConfigFileStatus.newBuilder().setName("config"));
    Map<String, String> obstacles = allocateObstacles();
    resources.forEach((name, resource) ->
        status.addResources(
            resource.status(inventory.fingerprint(name), obstacles.getOrDefault(name, ""))));
    stateFailure.ifPresent(
        _ -> status.addFaults(NodeFault.newBuilder().setKind(NodeFault.Kind.STATE_NOT_STORED)));
    if (pod.defect == SimPod.Defect.NO_SYS) {
      status.addFaults(NodeFault.newBuilder().setKind(NodeFault.Kind.HOST_MOUNT_MISSING));
    }
    return status.build();
  }

  private void scanRegularly() {
    scan();
    process.after(Inventory.SCAN_INTERVAL, this::scanRegularly);
  }

  private void scan() {
    List<Pool> pools = inventory.scan(serving);
    stateFailure = serving ? state.flush() : Optional.empty();
    takeoverObstacle =
        switch (pod.defect) {
          case NO_SYS, WRONG_KUBELET_DIRECTORY -> "a mount is wrong";
          default ->
              Takeover.obstacle(
                      pools,
                      allocateObstacles(),
                      serving && equals(release.owner) ? AllocatedDevices.NONE : inventory)
                  .orElse("");
        };
    Set<String> gone = new TreeSet<>(resources.keySet());
    for (Pool pool : pools) {
      String name = pool.name().toString();
      gone.remove(name);
      SimResource resource =
          resources.computeIfAbsent(
              name,
              _ ->
                  Objects.requireNonNullElseGet(
                      withdrawn.remove(name), () -> new SimResource(this, pool)));
      resource.update(pool, inventory.wantsRewrite());
      resource.registrar.setMode(mode);
      resource.checkSocket();
    }
    gone.forEach(name -> withdraw(requireNonNull(resources.remove(name))));
  }

  private void withdraw(SimResource resource) {
    resource.update(resource.pool.withDevices(Devices.none(), ""), false);
    withdrawn.put(resource.name(), resource);
    closeWhenSent(resource);
  }

  private void closeWhenSent(SimResource resource) {
    process.after(
        Duration.ofSeconds(1),
        () -> {
          if (resource.equals(withdrawn.get(resource.name()))
              && resource.registrar.isBusy()
              && mode != RegistrationMode.YIELD) {
            closeWhenSent(resource);
          } else if (withdrawn.remove(resource.name(), resource)) {
            resource.registrar.close();
          }
        });
  }

  @Override
  public void prepare(Runnable then) {
    process.soon(() -> {
      if (!serving) {
        inventory.loadStoredState();
      }
      serving = true;
      scan();
      then.run();
    });
  }

  @Override
  public void setMode(RegistrationMode next) {
    mode = next;
    serving &= next != RegistrationMode.YIELD;
    resources.values().forEach(resource -> resource.registrar.setMode(next));
  }

  @Override
  public void disconnect() {
    mode = RegistrationMode.YIELD;
    serving = false;
    Stream.concat(resources.values().stream(), withdrawn.values().stream())
        .forEach(resource -> resource.registrar.close());
  }

  @Override
  public boolean isUsable() {
    return takeoverObstacle.isEmpty();
  }

  @Override
  public boolean isSettled() {
    return resources.values().stream().allMatch(resource -> resource.registrar.isSettled());
  }

  @Override
  public boolean isWatched() {
    return pod.watchdog().isPresent();
  }

  @Override
  public NodeLocks.State poll() {
    if (release.owner == null) {
      release.owner = this;
      stopSucceeding();
    }
    return equals(release.owner)
        ? new NodeLocks.State(
            true, release.successor != null, Integer.toString(release.successions))
        : NodeLocks.State.NOT_OWNER;
  }

  @Override
  public boolean trySucceed() {
    if (release.successor == null && !equals(release.owner)) {
      release.successor = this;
      // The lock needs no disk space, but the first record of a succession does.
      release.successions += node.fullDisks == 0 || release.successions > 0 ? 1 : 0;
    }
    return equals(release.successor);
  }

  @Override
  public void stopSucceeding() {
    if (equals(release.successor)) {
      release.successor = null;
    }
  }
}
