package dev.holdfast.simulation;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.Endpoint;
import dev.holdfast.plugin.core.deviceplugin.ResourceState;
import dev.holdfast.plugin.core.deviceplugin.Sockets;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.proto.control.Obstacle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** One plugin's sockets in the model kubelet's directory. */
final class SimSockets implements Sockets {
  private final SimPlugin plugin;
  private final Map<String, ResourceState> resources = new HashMap<>();

  SimSockets(SimPlugin plugin) {
    this.plugin = plugin;
  }

  static List<String> healthyIn(Pool pool) {
    return pool.devices().list().stream().filter(Device::healthy).map(Device::id).toList();
  }

  /** What answers on the sockets for this resource. */
  ResourceState resource(String name) {
    return requireNonNull(resources.get(name));
  }

  @Override
  public Endpoint.Opener opener(ResourceState resource, Allocations allocations) {
    SimNode node = plugin.pod.installation.node;
    String name = resource.name().toString();
    resources.put(name, resource);
    return (decoy, listener) -> {
      SimSocket socket =
          new SimSocket(
              node.kubelet,
              name,
              plugin.process,
              plugin,
              decoy,
              () -> healthyIn(resource.published().pool()),
              listener);
      if (plugin.missingKubeletSocket().isPresent() || !node.kubelet.isUp()) {
        plugin.process.soon(
            () -> listener.failed(socket, Obstacle.OBSTACLE_NO_KUBELET, "nothing listens"));
      } else {
        node.kubelet.register(socket);
        node.directoryChanged();
      }
      return socket;
    };
  }

  @Override
  public void findDeleted(Set<Endpoint> endpoints, Consumer<Endpoint> deleted) {
    endpoints.stream().filter(endpoint -> !endpoint.socketExists()).forEach(deleted);
  }

  /** A model socket goes with its process. */
  @Override
  public void removeDeadSockets() {}

  @Override
  public void releaseFromBoot(ResourceName resource, Consumer<Boolean> done) {
    plugin.pod.installation.node.require(
        false, "a node without holdfast-boot got a call to Release");
  }
}
