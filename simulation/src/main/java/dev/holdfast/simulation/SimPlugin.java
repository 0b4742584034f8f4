package dev.holdfast.simulation;

import static java.util.Objects.requireNonNull;

import dev.holdfast.plugin.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.handover.Handover;
import dev.holdfast.plugin.handover.NodeLocks;
import dev.holdfast.plugin.handover.Takeover;
import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.inventory.Inventory;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Pool;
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
  private final Map<String, SimResource> leaving = new HashMap<>();
  private RegistrationMode stance = RegistrationMode.YIELD;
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
    inventory = new SimInventory(pod, () -> equals(release.owner), state.open("hardware"));
    handover = new Handover(this, this, process, true, pod::lookSoon);
    serving = tryOwn();
    scanRegularly();
    handover.start(serving);
  }

  void recheck() {
    inventory.recheck();
    pod.lookSoon();
    process.soon(this::scan);
  }

  void wake() {
    handover.look();
    resources.values().forEach(resource -> resource.registrar.wake());
  }

  void directoryChanged() {
    handover.look();
    resources.values().forEach(resource -> resource.registrar.checkSocket());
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
                      leaving.remove(name), () -> new SimResource(this, pool)));
      resource.update(pool);
      resource.registrar.take(stance);
      resource.registrar.checkSocket();
    }
    gone.forEach(name -> withdraw(requireNonNull(resources.remove(name))));
  }

  private void withdraw(SimResource resource) {
    resource.update(resource.pool.withDevices(Devices.none(), ""));
    leaving.put(resource.name(), resource);
    closeWhenSent(resource);
  }

  private void closeWhenSent(SimResource resource) {
    process.after(
        Duration.ofSeconds(1),
        () -> {
          if (resource.equals(leaving.get(resource.name()))
              && resource.registrar.isBusy()
              && stance != RegistrationMode.YIELD) {
            closeWhenSent(resource);
          } else if (leaving.remove(resource.name(), resource)) {
            resource.registrar.close();
          }
        });
  }

  @Override
  public void prepare(Runnable then) {
    process.soon(() -> {
      if (!serving) {
        inventory.recall();
      }
      serving = true;
      scan();
      then.run();
    });
  }

  @Override
  public void take(RegistrationMode next) {
    stance = next;
    serving &= next != RegistrationMode.YIELD;
    resources.values().forEach(resource -> resource.registrar.take(next));
  }

  @Override
  public void disconnect() {
    stance = RegistrationMode.YIELD;
    serving = false;
    Stream.concat(resources.values().stream(), leaving.values().stream())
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
  public boolean tryOwn() {
    if (release.owner == null) {
      release.owner = this;
      stopSucceeding();
    }
    return equals(release.owner);
  }

  @Override
  public boolean trySucceed() {
    if (release.successor == null) {
      release.successor = this;
      // The lock needs no room, and the note of it does.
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

  @Override
  public boolean hasSuccessor() {
    return release.successor != null;
  }

  @Override
  public String lastSuccession() {
    return Integer.toString(release.successions);
  }
}
