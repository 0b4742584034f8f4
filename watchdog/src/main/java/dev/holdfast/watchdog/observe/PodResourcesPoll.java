package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.AllocatableReply;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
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
  // A stalled kubelet is then asked again with the whole deadline.
  private static final Duration SIZE_DEADLINE = Duration.ofMillis(250);
  // A reply of this size costs the kubelet about 25 ms.
  private static final int CHEAP_BYTES = 700_000;
  private static final int MAX_SCALE = 6;

  /** {@code listed} is empty if there was no answer. */
  record Result(Optional<Map<String, HealthyIds>> listed, boolean timedOut) {}

  private final UnixRpc rpc;
  private final Path socket;
  private @Nullable ManagedChannel channel;
  private SocketState state = SocketState.MISSING;
  private volatile int lastBytes;

  public PodResourcesPoll(UnixRpc rpc, Path socket) {
    this.rpc = rpc;
    this.socket = socket;
  }

  Path socket() {
    return socket;
  }

  Result poll() {
    if (channel == null) {
      state = SocketState.of(socket);
      if (state != SocketState.LISTENING) {
        return new Result(Optional.empty(), false);
      }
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

  /**
   * Whether the kubelet answers, with a reply as long as the last. Any loss shortens the reply. Its
   * bytes cannot be compared, because the kubelet lists the devices in a new order each time.
   */
  public boolean hasSameSize() {
    try {
      return channel != null && AllocatableReply.askForSize(channel, SIZE_DEADLINE) == lastBytes;
    } catch (StatusRuntimeException e) {
      return false;
    }
  }

  /** The resources that have healthy devices; empty if there was no answer. */
  public Optional<Map<String, Integer>> healthyCounts() {
    return poll()
        .listed()
        .map(all ->
            all.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().count())));
  }

  /** The size of the last reply. */
  public int lastBytes() {
    return lastBytes;
  }

  /**
   * Lengthens the poll interval as the reply grows, so that the load on the kubelet stays the same.
   */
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

  /**
   * As of the last poll. While the kubelet is down the pod-resources socket is missing anyway, so
   * its path cannot be judged.
   */
  Safeguard.Health health(SocketState kubelet) {
    if (state == SocketState.LISTENING) {
      return new Safeguard.Works();
    }
    if (kubelet != SocketState.LISTENING) {
      return new Safeguard.Untested();
    }
    return new Safeguard.Fails(
        state == SocketState.DENIED
            ? SocketState.denial("connect to", socket)
            : "nothing listens on "
                + socket
                + " in this container, so a loss is noticed late or not at all. The pod-resources"
                + " volume must have the host path <root-dir>/pod-resources, so set the chart's"
                + " kubelet.rootDir to the kubelet's --root-dir");
  }
}
