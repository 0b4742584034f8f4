package dev.holdfast.simulation;

import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.ownership.Held;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Device pods that arrive, run for a while and end. Every third holds its device in an init
 * container.
 */
final class Workloads {
  private final SimNode node;
  private final List<ModelCheckpoint.Container> running = new ArrayList<>();

  private int admitted;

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
                checkpoint.inMemory.stream()
                    .noneMatch(container -> container.held.hasAny(name, List.of(id))))
            .toList();
    Optional<SimPlugin> answering =
        resource
            .answering()
            .map(socket -> socket.plugin)
            .filter(plugin -> plugin.pool(name).isPresent());
    if (free.isEmpty() || answering.isEmpty()) {
      return;
    }
    String id = node.pick(free);
    if (!answering.get().allocate(name, id)) {
      return;
    }
    List<Grant> grants =
        answering.get().pool(name).orElseThrow().grants().stream()
            .filter(grant -> grant.ids().contains(id))
            .toList();
    node.require(
        running.stream().allMatch(other -> Collections.disjoint(other.held.named(), grants)),
        "two running containers have the same device");
    ModelCheckpoint.Container container =
        new ModelCheckpoint.Container(
            new Held("uid-" + admitted++, "main", name, List.of(id), List.of(), grants),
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
