package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.names.SocketNames;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.proto.deviceplugin.RegistrationGrpc;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The kubelet's device-plugin directory: its socket, and ours. */
public final class KubeletDirectory implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KubeletDirectory.class);

  private final Path path;
  private final String instance;
  private final UnixRpc rpc;
  private final Scheduler scheduler;
  private final AtomicLong serial = new AtomicLong();
  private final Set<Server> retiring = ConcurrentHashMap.newKeySet();
  private final ExecutorService binder =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("bind").daemon().factory());
  private @Nullable Connection connection;
  private Optional<String> knownKubelet = Optional.empty();

  /** Shared by the registrations that are under way with one run of the kubelet. */
  private static final class Connection {
    final String kubeletRun;
    final ManagedChannel channel;
    int calls;

    Connection(String kubeletRun, ManagedChannel channel) {
      this.kubeletRun = kubeletRun;
      this.channel = channel;
    }
  }

  public KubeletDirectory(Path path, String instance, UnixRpc rpc, Scheduler scheduler) {
    this.path = path;
    this.instance = instance;
    this.rpc = rpc;
    this.scheduler = scheduler;
  }

  /** Removes what a crashed Holdfast left behind. Another plugin's socket, or a live one, stays. */
  public void removeDeadSockets() {
    binder.execute(() -> {
      try {
        for (String name : Directories.names(path)) {
          if (SocketNames.isOurs(name) && SocketState.of(path.resolve(name)) == SocketState.DEAD) {
            Files.deleteIfExists(path.resolve(name));
          }
        }
      } catch (IOException e) {
        LOG.warn(
            "Cannot remove dead sockets: {}",
            SocketState.isDenial(e) ? SocketState.denial("delete files in", path) : Text.cause(e));
      }
    });
  }

  /** True once for each kubelet.sock. On the event loop. */
  boolean hasNewKubelet() {
    Optional<String> before = knownKubelet;
    knownKubelet = Directories.identity(kubeletSocket());
    return knownKubelet.isPresent() && !knownKubelet.equals(before);
  }

  public boolean isDeleted() {
    return Directories.isDeletedMount(path);
  }

  /** Waits until the closed endpoints have sent their last answers and removed their sockets. */
  @Override
  public void close() {
    binder.close();
    try {
      for (Server server : retiring) {
        server.awaitTermination(1, TimeUnit.SECONDS);
        server.shutdownNow();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  Endpoint.Opener opener(ResourceState shelf, Allocations allocations) {
    return (shield, listener) -> {
      SocketEndpoint endpoint = new SocketEndpoint(this, shelf, allocations, shield, listener);
      binder.execute(endpoint::listenAndRegister);
      return endpoint;
    };
  }

  /** On the event loop. */
  void register(
      String kubeletRun, RegisterRequest request, Duration deadline, Consumer<Status> done) {
    if (connection == null || connection.calls == 0 || !connection.kubeletRun.equals(kubeletRun)) {
      connection = new Connection(kubeletRun, rpc.connect(kubeletSocket()));
    }
    Connection used = connection;
    used.calls++;
    RegistrationGrpc.newStub(used.channel)
        .withDeadlineAfter(deadline)
        .register(
            request,
            Calls.observe(
                _ -> {},
                status ->
                    onLoop(() -> {
                      if (--used.calls == 0) {
                        used.channel.shutdownNow();
                      }
                      done.accept(status);
                    })));
  }

  /** Stops listening now, and drops the connections once any Allocate on them is over. */
  void retire(Server server) {
    retiring.add(server.shutdown());
    scheduler.after(
        Allocations.DEADLINE.plusSeconds(1), () -> retiring.remove(server.shutdownNow()));
  }

  void onLoop(Runnable task) {
    scheduler.after(Duration.ZERO, task);
  }

  /**
   * Newer kubelets refuse a path that they have seen, and Netty unlinks a path whoever has it now.
   */
  Path newSocket() {
    return path.resolve(SocketNames.ours(instance, serial.incrementAndGet()));
  }

  Path kubeletSocket() {
    return path.resolve(SocketNames.KUBELET);
  }

  Path path() {
    return path;
  }

  UnixRpc rpc() {
    return rpc;
  }
}
