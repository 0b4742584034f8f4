package dev.holdfast.watchdog.observe;

import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ControlGrpc;
import dev.holdfast.proto.control.NodeLabels;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Pulse;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The control socket of Holdfast's own plugin. For the loop's thread. */
public final class PluginClient implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PluginClient.class);
  private static final Nothing NOTHING = Nothing.getDefaultInstance();
  private static final Duration DEADLINE = Duration.ofSeconds(1);
  private static final Duration BEAT = Duration.ofSeconds(2);

  private final UnixRpc rpc;
  private final Path socket;
  private final InstantSource clock;
  private final Runnable changed;
  private volatile @Nullable ManagedChannel channel;
  private volatile @Nullable Instant lastHeard;
  private @Nullable Instant silentSince;
  private @Nullable Future<?> overdue;
  private Object labelsSent = List.of();

  public PluginClient(UnixRpc rpc, Path socket, InstantSource clock, Runnable changed) {
    this.rpc = rpc;
    this.socket = socket;
    this.clock = clock;
    this.changed = changed;
  }

  PluginView look() {
    Instant start = clock.instant();
    if (channel == null) {
      SocketState state = SocketState.of(socket);
      if (state != SocketState.LISTENING) {
        return state == SocketState.DENIED
            ? new PluginView.Denied(SocketState.denial("connect to", socket))
            : new PluginView.Absent();
      }
      connect();
    }
    try {
      PluginStatus status = stub().getStatus(NOTHING);
      silentSince = null;
      return new PluginView.Answering(status);
    } catch (StatusRuntimeException e) {
      if (e.getStatus().getCode() != Status.Code.DEADLINE_EXCEEDED) {
        close();
        // A new process may be listening already.
        if (SocketState.of(socket) == SocketState.LISTENING) {
          changed.run();
        }
        return new PluginView.Absent();
      }
      if (silentSince == null) {
        Instant heard = lastHeard;
        silentSince = heard != null && heard.plus(BEAT).isBefore(start) ? heard.plus(BEAT) : start;
      }
      return new PluginView.Silent(silentSince);
    }
  }

  /** Tells each plugin process the labels once, and again when they change. */
  public void shareLabels(String instance, Map<String, String> labels) {
    Object these = List.of(instance, labels);
    if (!these.equals(labelsSent)
        && call(stub -> stub.setNodeLabels(NodeLabels.newBuilder().putAllLabels(labels).build()))
            .isPresent()) {
      labelsSent = these;
    }
  }

  /** Empty if the plugin does not answer. Safe on any thread but the event loop. */
  public <T> Optional<T> call(Function<ControlGrpc.ControlBlockingStub, T> call) {
    try {
      return Optional.of(call.apply(stub()));
    } catch (StatusRuntimeException e) {
      LOG.debug("The plugin did not answer: {}", Text.cause(e));
      return Optional.empty();
    }
  }

  /** The plugin's process, as the kernel names it. Empty without a shared PID namespace. */
  public OptionalInt pid() {
    return rpc.listenerPid(socket);
  }

  @Override
  public void close() {
    ManagedChannel open = channel;
    channel = null;
    lastHeard = null;
    silentSince = null;
    if (open != null) {
      open.shutdownNow();
    }
  }

  private ControlGrpc.ControlBlockingStub stub() {
    ManagedChannel open = channel;
    if (open == null) {
      throw Status.UNAVAILABLE.asRuntimeException();
    }
    return ControlGrpc.newBlockingStub(open).withDeadlineAfter(DEADLINE);
  }

  private void connect() {
    ManagedChannel opened = rpc.connect(socket);
    channel = opened;
    ControlGrpc.newStub(opened)
        .watch(
            NOTHING,
            Calls.observe(
                this::heard,
                _ -> {
                  // The next look then starts afresh, with a new Watch.
                  opened.shutdownNow();
                  changed.run();
                }));
  }

  /** On the event loop. A missed beat brings the next look forward. */
  private void heard(Pulse pulse) {
    lastHeard = clock.instant();
    if (overdue != null) {
      overdue.cancel(false);
    }
    overdue = rpc.loop().schedule(changed, BEAT.multipliedBy(2).toMillis(), TimeUnit.MILLISECONDS);
    if (pulse.getChanged()) {
      changed.run();
    }
  }
}
