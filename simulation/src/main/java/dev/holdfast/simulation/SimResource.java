package dev.holdfast.simulation;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.deviceplugin.Endpoint;
import dev.holdfast.plugin.deviceplugin.Registrar;
import dev.holdfast.plugin.deviceplugin.Registrar.LastList;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.ResourceStatus;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** One resource in one run of the plugin: the production {@link Registrar}, on model sockets. */
final class SimResource {
  private static final Duration RESEND = Duration.ofSeconds(10);
  private static final Duration RETRY = Duration.ofSeconds(2);

  final Registrar registrar;
  Pool pool;
  List<String> healthy;
  private final SimPlugin plugin;
  private final SimNode node;
  private HealthyIds healthyIds;
  private String failure = "";
  private Instant resentAt;

  SimResource(SimPlugin plugin, Pool pool) {
    this.plugin = plugin;
    this.node = plugin.pod.release.node;
    this.pool = pool;
    healthy = healthyIn(pool);
    healthyIds = ModelResource.healthyIds(healthy);
    resentAt = node.time.instant();

    registrar = new Registrar(pool.name(), this::open, plugin.process, plugin.pod::lookSoon);
  }

  String name() {
    return pool.name().toString();
  }

  void update(Pool next, boolean wantsRewrite) {
    boolean changed = !next.devices().equals(pool.devices());
    boolean resend = wantsRewrite && Durations.elapsed(resentAt, RESEND, node.time.instant());
    if (changed || !next.selected().equals(pool.selected())) {
      plugin.pod.lookSoon();
    }
    pool = next;
    if (changed || resend) {
      Optional<HealthyIds> listed = node.askKubelet().map(all -> HealthyIds.of(name(), all));
      LastList last = LastList.of(listed, healthyIds);
      healthy = healthyIn(next);
      healthyIds = ModelResource.healthyIds(healthy);
      resentAt = node.time.instant();
      if (changed || listed.equals(Optional.of(healthyIds))) {
        registrar.listChanged(changed ? last : LastList.LISTED);
      }
    }
  }

  void checkSocket() {
    registrar
        .activeEndpoint()
        .filter(endpoint -> !endpoint.socketExists())
        .ifPresent(registrar::socketDeleted);
  }

  /** Returns whether the container gets the device. */
  boolean allocate(String id) {
    boolean failing = !failure.isEmpty();
    Optional<String> refusal = refusal(id);
    refusal.ifPresent(why -> {
      failure = why;
      plugin.recheck();
      if (!failing) {
        retryLater(id);
      }
    });
    return refusal.isEmpty();
  }

  ResourceStatus status(String fingerprint, String obstacle) {
    return registrar.describe(
        ResourceStatus.newBuilder()
            .setName(name())
            .setConfigFingerprint(fingerprint)
            .setHealthy(healthyIds.count())
            .setHealthyDigest(healthyIds.digest())
            .setSelected(pool.selected().count())
            .setPending(pool.selected().pending())
            .setAllocateObstacle(obstacle.isEmpty() ? failure : obstacle));
  }

  private Optional<String> refusal(String id) {
    try {
      var _ = pool.allocate(List.of(id));
      return Optional.ofNullable(plugin.allocateObstacles().get(name()));
    } catch (IOException e) {
      return Optional.of(Text.cause(e));
    }
  }

  private void retryLater(String id) {
    plugin.process.after(
        RETRY,
        () -> {
          if (healthy.contains(id) && refusal(id).isPresent()) {
            retryLater(id);
          } else {
            failure = "";
            plugin.pod.lookSoon();
          }
        });
  }

  private Endpoint open(boolean decoy, Endpoint.Listener listener) {
    SimSocket socket =
        new SimSocket(node.kubelet, name(), plugin.process, plugin, decoy, () -> healthy, listener);
    if (plugin.pod.defect == SimPod.Defect.WRONG_KUBELET_DIRECTORY || !node.kubelet.isUp()) {
      plugin.process.soon(
          () -> listener.failed(socket, Obstacle.OBSTACLE_NO_KUBELET, "nothing listens"));
    } else {
      node.kubelet.register(socket);
      node.directoryChanged();
    }
    return socket;
  }

  private static List<String> healthyIn(Pool pool) {
    return pool.devices().list().stream().filter(Device::healthy).map(Device::id).toList();
  }
}
