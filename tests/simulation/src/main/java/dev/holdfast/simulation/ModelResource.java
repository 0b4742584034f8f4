package dev.holdfast.simulation;

import dev.holdfast.common.control.IdDigest;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Obstacle;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The kubelet's handling of one resource name, within one run of the kubelet. */
final class ModelResource {
  // A resource whose endpoint has stopped is dropped after this long, whatever it lists.
  private static final Duration STOP_GRACE = Duration.ofMinutes(5);

  private final ModelKubelet kubelet;
  private final List<SimSocket> kept = new ArrayList<>();
  private final Set<SimSocket> forgotten = new HashSet<>();
  private @Nullable SimSocket slot;
  private @Nullable SimSocket endpoint;
  private @Nullable SimSocket lastFailed;
  private List<String> healthy = List.of();
  private HealthyIds healthyIds = HealthyIds.NONE;
  private Instant lastList = Instant.EPOCH;
  private int capacity;
  private boolean endpointStopped;
  private boolean redirectedUnseen;
  private boolean displacedBeforeFirstList;

  ModelResource(ModelKubelet kubelet) {
    this.kubelet = kubelet;
  }

  static HealthyIds healthyIds(List<String> ids) {
    return new HealthyIds(ids.size(), ids.stream().mapToLong(IdDigest::of).sum());
  }

  List<String> healthy() {
    return healthy;
  }

  HealthyIds healthyIds() {
    return healthyIds;
  }

  /** Healthy and unhealthy devices. */
  int capacity() {
    return capacity;
  }

  /** False before the first registration, and five minutes after the last stream. */
  boolean isKnown() {
    return endpoint != null;
  }

  /** Whether a list has arrived after the end of the endpoint that would get Allocate. */
  boolean listsForAStoppedEndpoint() {
    return endpointStopped && !healthy.isEmpty();
  }

  /** Whether it has missed the end of the stream whose last list had no healthy device. */
  boolean keepsAnUnhealthyList() {
    return hasLostItsStream() && !endpointStopped && healthy.isEmpty();
  }

  boolean hasLostItsStream() {
    return endpoint != null && !endpoint.streaming;
  }

  /** The registration whose failure makes the kubelet miss the end of the present stream. */
  Optional<SimSocket> failedRegistration() {
    return Optional.ofNullable(lastFailed).filter(_ -> kubelet.generation == Generation.ONE_SLOT);
  }

  /** A dial that was retried until its time was up. */
  void dialFailed() {
    slot = null;
  }

  /** The endpoint that would answer an Allocate. */
  Optional<SimSocket> answering() {
    return Optional.ofNullable(endpoint)
        .filter(
            socket -> !endpointStopped && socket.streaming && socket.process.frozenAt().isEmpty());
  }

  /**
   * Whether Allocate goes to another plugin's endpoint, with no list or stream's end that Holdfast
   * could have seen. Only a kubelet from 1.37 does that, and it shows it nowhere.
   */
  boolean isRedirectedUnseen() {
    return redirectedUnseen;
  }

  /** Whether another process came and went between a registration and its first list. */
  boolean wasDisplacedBeforeFirstList() {
    return displacedBeforeFirstList && listsForAStoppedEndpoint();
  }

  void register(SimSocket socket) {
    if (kubelet.generation == Generation.ALL_KEPT && kept.contains(socket)) {
      // The refusal makes it forget the live client, so that the endpoint is never cleaned up.
      forgotten.add(socket);
    } else if (socket.exists && !(socket.decoy && kubelet.generation != Generation.BY_IDENTITY)) {
      connect(socket);
    } else {
      // A failed registration empties the slot, and leaves the endpoint and the devices alone.
      slot = null;
      lastFailed = socket;
      boolean reached = socket.exists;
      socket.process.soon(() -> {
        if (reached) {
          socket.listener.decoyRefused(socket);
        } else {
          socket.listener.failed(socket, Obstacle.OBSTACLE_REFUSED, "cannot dial");
        }
      });
    }
  }

  /** Lists keep their order. */
  void receive(List<String> list, int unhealthy, boolean first) {
    Instant now = kubelet.time.instant();
    lastList = Collections.max(List.of(lastList, now.plus(kubelet.delay())));
    kubelet.later(
        Duration.between(now, lastList),
        () -> {
          displacedBeforeFirstList |=
              first && endpointStopped && endpoint != null && endpoint.plugin == null;
          setHealthy(list);
          capacity = list.size() + unhealthy;
          kubelet.checkpoint.write();
        });
  }

  void streamEnded(SimSocket socket) {
    kubelet.later(
        Durations.max(kubelet.delay(), Duration.between(kubelet.time.instant(), lastList)),
        () -> cleanUp(socket));
  }

  private void connect(SimSocket socket) {
    slot = socket;
    lastFailed = null;
    endpoint = socket;
    endpointStopped = false;
    redirectedUnseen = false;
    displacedBeforeFirstList = false;
    kept.add(socket);
    socket.streaming = true;
    socket.process.soon(() -> {
      if (socket.streaming) {
        socket.listener.streamOpened(socket);
      }
    });
  }

  private void cleanUp(SimSocket ended) {
    if (forgotten.contains(ended)) {
      redirectedUnseen |= ended.equals(endpoint) && !ended.sent;
      return;
    }
    kept.remove(ended);
    SimSocket client = slot;
    switch (kubelet.generation) {
      case BY_IDENTITY -> {
        if (ended.equals(endpoint)) {
          disconnect();
        }
      }
      case ONE_SLOT -> {
        if (client != null) {
          slot = null;
          disconnect();
          kubelet.endStream(client);
        }
      }
      case ALL_KEPT -> {
        if (kept.isEmpty()) {
          disconnect();
        } else {
          // Also if the one that ended was not current, and also a dead one.
          SimSocket next = kept.get(kubelet.random.nextInt(kept.size()));
          endpoint = next;
          redirectedUnseen =
              next.plugin == null && (ended.plugin == null || !ended.process.isAlive());
        }
      }
    }
  }

  private void disconnect() {
    setHealthy(List.of());
    endpointStopped = true;
    SimSocket stopped = endpoint;
    kubelet.later(
        STOP_GRACE,
        () -> {
          if (Objects.equals(endpoint, stopped)) {
            setHealthy(List.of());
            capacity = 0;
            endpoint = null;
            kubelet.checkpoint.write();
          }
        });
  }

  private void setHealthy(List<String> ids) {
    healthy = ids;
    healthyIds = healthyIds(ids);
  }
}
