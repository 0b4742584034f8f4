package dev.holdfast.watchdog.observe;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.ThreadOwner;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfirmLossRequest;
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
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The client of the plugin's control socket. It probes the plugin, and wakes the loop when the
 * plugin's status changes or its heartbeat stops.
 */
public final class PluginClient implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PluginClient.class);
  private static final Nothing NOTHING = Nothing.getDefaultInstance();
  private static final Duration DEADLINE = Duration.ofSeconds(1);
  private static final Duration HEARTBEAT = Duration.ofSeconds(2);

  private record SentLabels(String instance, Map<String, String> labels) {}

  private final ThreadOwner loopThread = new ThreadOwner();
  private final UnixRpc rpc;
  private final Path socket;
  private final PluginProcess process;
  private final InstantSource clock;
  private final Runnable wakeLoop;
  private volatile @Nullable ManagedChannel channel;
  private volatile @Nullable Instant lastHeartbeat;
  private @Nullable Instant unresponsiveSince;
  private @Nullable Future<?> heartbeatTimeout;
  private @Nullable SentLabels sentLabels;

  public PluginClient(UnixRpc rpc, NodePaths paths, InstantSource clock, Runnable wakeLoop) {
    this.rpc = rpc;
    this.socket = paths.controlSocket();
    this.process = new PluginProcess(paths);
    this.clock = clock;
    this.wakeLoop = wakeLoop;
  }

  PluginView probe() {
    loopThread.check();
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
      unresponsiveSince = null;
      return new PluginView.Answering(status);
    } catch (StatusRuntimeException e) {
      if (e.getStatus().getCode() != Status.Code.DEADLINE_EXCEEDED) {
        close();
        // A new process may be listening already.
        if (SocketState.of(socket) == SocketState.LISTENING) {
          wakeLoop.run();
        }
        return new PluginView.Absent();
      }
      // The plugin has been unresponsive since the first heartbeat that it missed. Heartbeats pass
      // through Allocate's workers, so a later one shows that the plugin is only slow.
      Instant last = lastHeartbeat;
      if (unresponsiveSince == null || (last != null && last.isAfter(unresponsiveSince))) {
        Instant due = last == null ? start : last.plus(HEARTBEAT);
        unresponsiveSince = due.isBefore(start) ? due : start;
      }
      return new PluginView.Unresponsive(unresponsiveSince);
    }
  }

  /** Sends the Node's labels to each plugin process once, and again when they change. */
  public void sendLabels(String instance, Map<String, String> labels) {
    loopThread.check();
    SentLabels next = new SentLabels(instance, labels);
    NodeLabels request = NodeLabels.newBuilder().putAllLabels(labels).build();
    if (!next.equals(sentLabels) && call(stub -> stub.setNodeLabels(request)).isPresent()) {
      sentLabels = next;
    }
  }

  /** Returns whether the plugin answered. Any thread but gRPC's own may call it. */
  @CanIgnoreReturnValue
  public boolean confirmLoss(String resource) {
    ConfirmLossRequest request = ConfirmLossRequest.newBuilder().setResource(resource).build();
    return call(stub -> stub.confirmLoss(request)).isPresent();
  }

  /** Empty if the plugin does not answer. It blocks, so it is for any thread but gRPC's own. */
  public <T> Optional<T> call(Function<ControlGrpc.ControlBlockingStub, T> call) {
    try {
      return Optional.of(call.apply(stub()));
    } catch (StatusRuntimeException e) {
      LOG.debug("The plugin did not answer: {}", Text.cause(e));
      return Optional.empty();
    }
  }

  public PluginProcess process() {
    return process;
  }

  @Override
  public void close() {
    ManagedChannel open = channel;
    channel = null;
    lastHeartbeat = null;
    unresponsiveSince = null;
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
    Consumer<Status> onEnd =
        _ -> {
          // The next probe then connects again, with a new Watch.
          opened.shutdownNow();
          wakeLoop.run();
        };
    ControlGrpc.newStub(opened).watch(NOTHING, Calls.observe(this::onHeartbeat, onEnd));
  }

  /** Runs on gRPC's thread. If the next heartbeat is missed, the loop probes at once. */
  private void onHeartbeat(Pulse pulse) {
    lastHeartbeat = clock.instant();
    if (heartbeatTimeout != null) {
      heartbeatTimeout.cancel(false);
    }
    long millis = HEARTBEAT.multipliedBy(2).toMillis();
    heartbeatTimeout = rpc.loop().schedule(wakeLoop, millis, TimeUnit.MILLISECONDS);
    if (pulse.getChanged()) {
      wakeLoop.run();
    }
  }
}
