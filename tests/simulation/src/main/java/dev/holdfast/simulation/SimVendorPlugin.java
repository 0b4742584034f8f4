package dev.holdfast.simulation;

import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.testkit.OtherPlugin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One process of another vendor's plugin, which registers at its start and never again. */
final class SimVendorPlugin {
  static final String RESOURCE = "vendor.io/gpu";
  static final int DEVICES = 8;

  final SimProcess process;
  final String identity;
  final List<SimSocket> registrations = new ArrayList<>();
  boolean socketExists = true;
  private final VendorNode node;

  SimVendorPlugin(VendorNode node) {
    this.node = node;
    process = new SimProcess(node.time);
    identity = Long.toString(node.random.nextLong());
    process.after(Duration.ofMillis(node.random.nextInt(1, 3000)), this::register);
  }

  /** By the plugin itself, or by the kubelet's plugin watcher. */
  void register() {
    if (isReachable() && node.kubelet.isUp()) {
      node.kubelet.register(endpoint());
    }
  }

  /** A path to its socket that the kubelet has not seen. */
  SimSocket endpoint() {
    SimSocket socket =
        new SimSocket(
            node.kubelet,
            RESOURCE,
            process,
            null,
            false,
            () -> OtherPlugin.numbered(node.healthy),
            SimCompetingPlugins.SENDS_ITS_LIST);
    socket.unhealthy = DEVICES - node.healthy;
    registrations.add(socket);
    return socket;
  }

  boolean isReachable() {
    return socketExists && process.isAlive();
  }

  void sendHealth() {
    process.soon(() ->
        registrations.forEach(socket -> {
          socket.unhealthy = DEVICES - node.healthy;
          socket.sendList();
        }));
  }

  void end(boolean leavesSocket) {
    process.end();
    socketExists &= leavesSocket;
    registrations.forEach(SimSocket::close);
  }

  PluginSocket.State state() {
    if (!process.isAlive()) {
      return new PluginSocket.Dead();
    }
    return process
        .frozenAt()
        .<PluginSocket.State>map(PluginSocket.Unresponsive::new)
        .orElseGet(PluginSocket.Answering::new);
  }
}
