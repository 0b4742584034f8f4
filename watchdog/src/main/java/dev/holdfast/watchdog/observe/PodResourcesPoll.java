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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the kubelet what it lists. The socket is optional, since it moves with the kubelet's
 * --root-dir.
 */
public final class PodResourcesPoll implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PodResourcesPoll.class);
  private static final Duration DEADLINE = Duration.ofSeconds(3);
  // A starting kubelet opens this socket a moment after the other.
  private static final Duration HINT_AFTER = Duration.ofSeconds(10);
  // A reply of this size costs the kubelet about 25 ms.
  private static final int CHEAP_BYTES = 700_000;
  private static final int MAX_STRETCH = 6;

  private final UnixRpc rpc;
  private final Path socket;
  private @Nullable ManagedChannel channel;
  private @Nullable Instant missingSince;
  private boolean hinted;
  private boolean stalled;
  private int lastBytes;

  public PodResourcesPoll(UnixRpc rpc, Path socket) {
    this.rpc = rpc;
    this.socket = socket;
  }

  boolean isStalled() {
    return stalled;
  }

  Path socket() {
    return socket;
  }

  Optional<Map<String, HealthyIds>> listed(boolean kubeletListens, Instant now) {
    stalled = false;
    if (channel == null) {
      SocketState state = SocketState.of(socket);
      if (state != SocketState.LISTENING) {
        hint(state, kubeletListens, now);
        return Optional.empty();
      }
      missingSince = null;
      channel = rpc.connect(socket);
    }
    try {
      AllocatableReply reply = AllocatableReply.ask(channel, DEADLINE);
      lastBytes = reply.bytes();
      return Optional.of(reply.tallies());
    } catch (StatusRuntimeException e) {
      LOG.debug("No answer on {}: {}", socket, Text.cause(e));
      stalled = e.getStatus().getCode() == Status.Code.DEADLINE_EXCEEDED;
      // A fresh channel connects at once, where this one would back off.
      close();
      return Optional.empty();
    }
  }

  /**
   * The poll interval, lengthened as the reply grows, so that its cost to the kubelet stays level.
   */
  public Duration stretch(Duration interval) {
    return interval.multipliedBy(Math.clamp(Math.ceilDiv(lastBytes, CHEAP_BYTES), 1, MAX_STRETCH));
  }

  @Override
  public void close() {
    if (channel != null) {
      channel.shutdownNow();
      channel = null;
    }
  }

  private void hint(SocketState state, boolean kubeletListens, Instant now) {
    missingSince = kubeletListens ? Objects.requireNonNullElse(missingSince, now) : null;
    if (!hinted && missingSince != null && Durations.elapsed(missingSince, HINT_AFTER, now)) {
      hinted = true;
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
