package dev.holdfast.e2e.sim;

import dev.holdfast.common.kubelet.Tally;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.plugin.handover.Handover;
import dev.holdfast.plugin.handover.NodeLocks;
import dev.holdfast.plugin.kubelet.Registrar;
import dev.holdfast.plugin.kubelet.Stance;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * One run of the plugin: the production {@link Registrar} and {@link Handover}, on model sockets
 * and locks.
 */
final class SimPlugin implements Handover.Serving, NodeLocks {
  final SimProcess process;
  final Registrar registrar;
  final Handover handover;
  final String instance;
  private final SimNode node;
  private final BooleanSupplier watched;
  private int devices;

  SimPlugin(SimNode node, BooleanSupplier watched, Runnable changed) {
    this.node = node;
    this.watched = watched;
    instance = Integer.toString(node.random.nextInt());
    process = new SimProcess(node.time);
    devices = node.devices;
    registrar =
        new Registrar(
            ResourceName.parse(SimNode.RESOURCE),
            (shield, listener) -> {
              SimSocket socket =
                  new SimSocket(
                      node.kubelet, process, true, shield, () -> SimNode.tally(devices), listener);
              node.kubelet.register(socket);
              node.folderChanged();
              return socket;
            },
            process,
            changed);
    handover = new Handover(this, this, process, true, changed);
    handover.start(tryOwn());
  }

  void rescan() {
    if (devices != node.devices) {
      Optional<Tally> listed = node.askKubelet();
      boolean lost = listed.isPresent() && !listed.get().equals(SimNode.tally(devices));
      node.listSentUnseeing |= listed.isEmpty() && node.kubelet.hasOtherEndpoint();
      devices = node.devices;
      registrar.listChanged(lost);
    }
  }

  void wake() {
    handover.look();
    registrar.wake();
    registrar.checkSocket();
  }

  /** The kernel closes a dead process's sockets and drops its locks. */
  void end() {
    process.end();
    node.kubelet.sockets.stream()
        .filter(socket -> socket.process.equals(process))
        .toList()
        .forEach(SimSocket::close);
    stopSucceeding();
    if (equals(node.owner)) {
      node.owner = null;
    }
  }

  PluginStatus status() {
    return PluginStatus.newBuilder()
        .setInstance(instance)
        .setRole(handover.role())
        .setReady(handover.isReady())
        .addResources(
            registrar.describe(
                ResourceStatus.newBuilder()
                    .setName(SimNode.RESOURCE)
                    .setHealthy(devices)
                    .setHealthyDigest(SimNode.tally(devices).digest())))
        .build();
  }

  @Override
  public void prepare(Runnable then) {
    process.soon(then);
  }

  @Override
  public void take(Stance stance) {
    registrar.take(stance);
  }

  @Override
  public void disconnect() {
    registrar.close();
  }

  @Override
  public boolean isUsable() {
    return true;
  }

  @Override
  public boolean isSettled() {
    return registrar.isSettled();
  }

  @Override
  public boolean isWatched() {
    return watched.getAsBoolean();
  }

  @Override
  public boolean tryOwn() {
    if (node.owner == null) {
      node.owner = this;
      stopSucceeding();
    }
    return equals(node.owner);
  }

  @Override
  public boolean trySucceed() {
    if (node.successor == null) {
      node.successor = this;
      node.successions++;
    }
    return equals(node.successor);
  }

  @Override
  public void stopSucceeding() {
    if (equals(node.successor)) {
      node.successor = null;
    }
  }

  @Override
  public boolean hasSuccessor() {
    return node.successor != null;
  }

  @Override
  public String lastSuccession() {
    return Integer.toString(node.successions);
  }
}
