package dev.holdfast.e2e.sim;

import dev.holdfast.common.kubelet.Tally;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.testkit.VirtualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The kubelet's handling of one resource name, with the delays and stalls that its races need. */
final class ModelKubelet {
  // A resource whose endpoint has stopped is dropped after this long, whatever lists have come
  // since.
  private static final Duration STOP_GRACE = Duration.ofMinutes(5);

  final Set<SimSocket> sockets = new LinkedHashSet<>();
  private final Generation generation;
  private final VirtualTime time;
  private final RandomGenerator random;
  private final List<SimSocket> kept = new ArrayList<>();
  private @Nullable SimSocket slot;
  private @Nullable SimSocket endpoint;
  private Tally listed = Tally.NONE;
  private Instant stalledUntil = Instant.EPOCH;
  private Instant lastList = Instant.EPOCH;
  private boolean endpointStopped;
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

  Tally listed() {
    return listed;
  }

  boolean allocateWorks() {
    return up
        && endpoint != null
        && !endpointStopped
        && endpoint.ours
        && endpoint.streaming
        && endpoint.process.frozenAt().isEmpty();
  }

  boolean hasOtherEndpoint() {
    return endpoint != null && !endpoint.ours;
  }

  void stall(Duration duration) {
    stalledUntil = time.instant().plus(duration);
  }

  void stop() {
    up = false;
    run++;
    List.copyOf(sockets).forEach(this::endStream);
    kept.clear();
    slot = null;
    endpoint = null;
    listed = Tally.NONE;
  }

  void start() {
    if (!up) {
      up = true;
      run++;
      sockets.forEach(socket -> socket.exists = false);
    }
  }

  void register(SimSocket socket) {
    sockets.removeIf(old -> old.closed);
    sockets.add(socket);
    int before = run;
    time.after(
        delay(),
        () -> {
          if (!up || run != before) {
            socket.process.soon(
                () -> socket.listener.failed(socket, Obstacle.OBSTACLE_NO_KUBELET, "down"));
          } else if (socket.exists && !(socket.shield && generation != Generation.BY_IDENTITY)) {
            connect(socket);
          } else {
            // A failed registration empties the slot, and leaves the endpoint and the devices
            // alone.
            slot = null;
            boolean reached = socket.exists;
            socket.process.soon(() -> {
              if (reached) {
                socket.listener.shielded(socket);
              } else {
                socket.listener.failed(socket, Obstacle.OBSTACLE_REFUSED, "cannot dial");
              }
            });
          }
        });
  }

  /** Lists keep their order. */
  void receive(Tally list) {
    lastList = Collections.max(List.of(lastList, time.instant().plus(delay())));
    later(Duration.between(time.instant(), lastList), () -> listed = list);
  }

  /** The stream ends, from either side or from neither. Both sides learn of it a little later. */
  void endStream(SimSocket socket) {
    if (socket.streaming) {
      socket.streaming = false;
      socket.process.soon(() -> socket.listener.streamEnded(socket));
      later(
          Durations.max(delay(), Duration.between(time.instant(), lastList)),
          () -> cleanUp(socket));
    }
  }

  private void connect(SimSocket socket) {
    slot = socket;
    endpoint = socket;
    endpointStopped = false;
    kept.add(socket);
    socket.streaming = true;
    socket.process.soon(() -> {
      if (socket.streaming) {
        socket.listener.streamOpened(socket);
      }
    });
  }

  private void cleanUp(SimSocket ended) {
    kept.remove(ended);
    SimSocket client = slot;
    switch (generation) {
      case BY_IDENTITY -> {
        if (ended.equals(endpoint)) {
          disconnect();
        }
      }
      case ONE_SLOT -> {
        if (client != null) {
          slot = null;
          disconnect();
          endStream(client);
        }
      }
      case ALL_KEPT -> {
        if (kept.isEmpty()) {
          disconnect();
        } else {
          endpoint = kept.getLast();
        }
      }
    }
  }

  private void disconnect() {
    listed = Tally.NONE;
    endpointStopped = true;
    SimSocket stopped = endpoint;
    later(STOP_GRACE, () -> listed = Objects.equals(endpoint, stopped) ? Tally.NONE : listed);
  }

  private void later(Duration delay, Runnable task) {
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
  private Duration delay() {
    Duration usual =
        Duration.ofMillis(random.nextInt(20) == 0 ? random.nextInt(60) : random.nextInt(1, 4));
    return answers()
        ? usual
        : Durations.max(Duration.between(time.instant(), stalledUntil), Duration.ZERO).plus(usual);
  }
}
