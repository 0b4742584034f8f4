package dev.holdfast.simulation;

import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.model.Pool.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Device pods that arrive, run for a while and end. Every third holds its device in an init
 * container.
 */
final class Workloads {
  private final SimNode node;
  private final List<ModelCheckpoint.Container> running = new ArrayList<>();

  Workloads(SimNode node) {
    this.node = node;
  }

  void admitOne() {
    ModelCheckpoint checkpoint = node.kubelet.checkpoint;
    if (node.kubelet.resources.isEmpty()) {
      return;
    }
    String name = node.pick(List.copyOf(node.kubelet.resources.keySet()));
    ModelResource resource = node.kubelet.resource(name);
    checkpoint.dropFinished();
    List<String> free =
        resource.healthy().stream()
            .filter(id ->
                checkpoint.inMemory.stream().noneMatch(container -> container.held.is(name, id)))
            .toList();
    Optional<SimResource> answering =
        resource.answering().map(socket -> socket.plugin).map(plugin -> plugin.resources.get(name));
    if (free.isEmpty() || answering.isEmpty()) {
      return;
    }
    String id = node.pick(free);
    if (!answering.get().allocate(id)) {
      return;
    }
    Set<String> hardware =
        answering.get().pool.claims().stream()
            .filter(claim -> claim.deviceId().equals(Optional.of(id)))
            .map(Claim::hardware)
            .collect(Collectors.toSet());
    node.require(
        running.stream().allMatch(other -> Collections.disjoint(other.held.hardware(), hardware)),
        "two running containers have the same device");
    ModelCheckpoint.Container container =
        new ModelCheckpoint.Container(
            new AllocatedDevices.Held(name, List.of(id), hardware, "uid"),
            node.random.nextInt(3) == 0);
    running.add(container);
    checkpoint.inMemory.add(container);
    checkpoint.write();
    node.time.after(Duration.ofSeconds(node.random.nextInt(1, 60)), () -> end(container));
  }

  void endAll() {
    List.copyOf(running).forEach(this::end);
  }

  private void end(ModelCheckpoint.Container container) {
    container.running = false;
    running.remove(container);
  }
}
