package dev.holdfast.simulation;

import dev.holdfast.plugin.core.ownership.Held;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The kubelet's record of who holds what: in its memory, and as last written. */
final class ModelCheckpoint {
  /** A container with one device. */
  static final class Container {
    final Held held;
    final boolean init;
    boolean running = true;

    Container(Held held, boolean init) {
      this.held = held;
      this.init = init;
    }
  }

  final List<Container> inMemory = new ArrayList<>();

  /** False from a start until the API server has sent the pods. */
  boolean knowsPods = true;

  private final ModelKubelet kubelet;
  private List<Container> written = List.of();
  private Map<String, Set<String>> listed = Map.of();
  private Map<String, Integer> healthyCounts = Map.of();

  ModelCheckpoint(ModelKubelet kubelet) {
    this.kubelet = kubelet;
  }

  void write() {
    written = List.copyOf(inMemory);
    listed = new TreeMap<>();
    healthyCounts = new TreeMap<>();
    kubelet.resources.forEach((name, resource) -> {
      if (resource.isKnown()) {
        healthyCounts.put(name, resource.healthy().size());
      }
      if (!resource.healthy().isEmpty()) {
        listed.put(name, new HashSet<>(resource.healthy()));
      }
    });
  }

  void read() {
    inMemory.clear();
    inMemory.addAll(written);
    knowsPods = false;
  }

  /** As before each Allocate and List. It writes nothing. */
  void dropFinished() {
    inMemory.removeIf(container -> knowsPods && !container.running);
  }

  List<Held> held() {
    return written.stream().map(container -> container.held).toList();
  }

  Map<String, Set<String>> listed() {
    return listed;
  }

  Map<String, Integer> healthyCounts() {
    return healthyCounts;
  }

  /** The pod-resources API's List. */
  List<Held> list() {
    dropFinished();
    return inMemory.stream()
        .filter(container -> knowsPods && !container.init)
        .map(container -> container.held)
        .toList();
  }
}
