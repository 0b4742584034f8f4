package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.AllocatableReply;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the kubelet's pod-resources API for the allocatable devices. The socket may be missing,
 * because it moves with the kubelet's --root-dir.
 */
public final class PodResourcesPoll implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PodResourcesPoll.class);
  private static final Duration DEADLINE = Duration.ofSeconds(3);
  // A starting kubelet opens this socket a moment after the device-plugin socket.
  private static final Duration WARN_AFTER = Duration.ofSeconds(10);
  // A reply of this size costs the kubelet about 25 ms.
  private static final int CHEAP_BYTES = 700_000;
  private static final int MAX_SCALE = 6;

  /** {@code listed} is empty if there was no answer. */
  record Result(Optional<Map<String, HealthyIds>> listed, boolean timedOut) {}

  private final UnixRpc rpc;
  private final Path socket;
  private @Nullable ManagedChannel channel;
  private @Nullable Instant missingSince;
  private boolean warned;
  private volatile int lastBytes;

  public PodResourcesPoll(UnixRpc rpc, Path socket) {
    this.rpc = rpc;
    this.socket = socket;
  }

  Path socket() {
    return socket;
  }

  Result poll(boolean kubeletListens, Instant now) {
    if (channel == null) {
      SocketState state = SocketState.of(socket);
      if (state != SocketState.LISTENING) {
        warnIfStillMissing(state, kubeletListens, now);
        return new Result(Optional.empty(), false);
      }
      missingSince = null;
      channel = rpc.connect(socket);
    }
    try {
      AllocatableReply reply = AllocatableReply.ask(channel, DEADLINE);
      lastBytes = reply.bytes();
      return new Result(Optional.of(reply.healthyIds()), false);
    } catch (StatusRuntimeException e) {
      LOG.debug("No answer on {}: {}", socket, Text.cause(e));
      // A fresh channel connects at once, where this one would back off.
      close();
      return new Result(Optional.empty(), e.getStatus().getCode() == Status.Code.DEADLINE_EXCEEDED);
    }
  }

  /** The resources that have healthy devices; empty if there was no answer. */
  public Optional<Map<String, Integer>> healthyCounts(Instant now) {
    return poll(/* kubeletListens= */ false, now)
        .listed()
        .map(all ->
            all.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().count())));
  }

  /** The size of the last reply. */
  public int lastBytes() {
    return lastBytes;
  }

  /** Lengthens the poll interval as the reply grows, to keep the kubelet's load level. */
  public Duration scale(Duration interval) {
    return interval.multipliedBy(Math.clamp(Math.ceilDiv(lastBytes, CHEAP_BYTES), 1, MAX_SCALE));
  }

  @Override
  public void close() {
    if (channel != null) {
      channel.shutdownNow();
      channel = null;
    }
  }

  private void warnIfStillMissing(SocketState state, boolean kubeletListens, Instant now) {
    missingSince = kubeletListens ? Objects.requireNonNullElse(missingSince, now) : null;
    if (!warned && missingSince != null && Durations.elapsed(missingSince, WARN_AFTER, now)) {
      warned = true;
      LOG.warn(
          "Going by the Node's counts, which is slower: {}",
          state == SocketState.DENIED
              ? SocketState.denial("connect to", socket)
              : "nothing listens on "
                  + socket
                  + ". If the kubelet has its own --root-dir, point the pod-resources volume at"
                  + " <root-dir>/pod-resources (the chart's kubelet.rootDir), or set"
                  + " WATCHDOG_POD_RESOURCES_SOCKET.");
    }
  }
}
