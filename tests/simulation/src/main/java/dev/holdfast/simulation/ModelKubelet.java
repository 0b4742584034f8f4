package dev.holdfast.simulation;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.testkit.VirtualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/** The kubelet's device manager, with the delays and stalls that its races need. */
final class ModelKubelet {
  final Generation generation;
  final VirtualTime time;
  final RandomGenerator random;
  final Set<SimSocket> sockets = new LinkedHashSet<>();
  final Map<String, ModelResource> resources = new TreeMap<>();
  final ModelCheckpoint checkpoint = new ModelCheckpoint(this);
  private final Map<Integer, Instant> endsOfRuns = new HashMap<>();
  private Instant stalledUntil = Instant.EPOCH;
  private boolean up = true;
  private int run;

  ModelKubelet(Generation generation, VirtualTime time, RandomGenerator random) {
    this.generation = generation;
    this.time = time;
    this.random = random;
  }

  int run() {
    return run;
  }

  boolean isUp() {
    return up;
  }

  boolean answers() {
    return up && !time.instant().isBefore(stalledUntil);
  }

  ModelResource resource(String name) {
    return resources.computeIfAbsent(name, _ -> new ModelResource(this));
  }

  Map<String, HealthyIds> healthyIds() {
    Map<String, HealthyIds> healthyIds = new HashMap<>();
    resources.forEach((name, resource) -> healthyIds.put(name, resource.healthyIds()));
    return healthyIds;
  }

  /** When that run of the kubelet ended, or now if it has not. */
  Instant lastMomentOf(int run) {
    return endsOfRuns.getOrDefault(run, time.instant());
  }

  void stall(Duration duration) {
    stalledUntil = time.instant().plus(duration);
  }

  void stop() {
    up = false;
    List.copyOf(sockets).forEach(this::endStream);
    endsOfRuns.put(run, time.instant());
    run++;
    resources.clear();
  }

  void start() {
    if (!up) {
      up = true;
      run++;
      sockets.forEach(socket -> socket.exists = false);
      checkpoint.read();
    }
  }

  void register(SimSocket socket) {
    sockets.removeIf(old -> old.closed);
    sockets.add(socket);
    int before = run;
    time.after(
        delay(),
        () -> {
          if (up && run == before) {
            resource(socket.resource).register(socket);
          } else {
            socket.process.soon(
                () -> socket.listener.failed(socket, Obstacle.OBSTACLE_NO_KUBELET, "down"));
          }
        });
  }

  /** The stream ends, from either side or from neither. Both sides learn of it a little later. */
  void endStream(SimSocket socket) {
    if (socket.streaming) {
      socket.streaming = false;
      socket.process.soon(() -> socket.listener.streamEnded(socket));
      resource(socket.resource).streamEnded(socket);
    }
  }

  /** Runs the task unless the kubelet has stopped meanwhile. */
  void later(Duration delay, Runnable task) {
    int before = run;
    time.after(
        delay,
        () -> {
          if (up && run == before) {
            task.run();
          }
        });
  }

  /** Mostly a few milliseconds, and now and then longer than the plugin's pause. */
  Duration delay() {
    Duration usual =
        Duration.ofMillis(random.nextInt(20) == 0 ? random.nextInt(60) : random.nextInt(1, 4));
    return answers()
        ? usual
        : Durations.max(Duration.between(time.instant(), stalledUntil), Duration.ZERO).plus(usual);
  }
}
