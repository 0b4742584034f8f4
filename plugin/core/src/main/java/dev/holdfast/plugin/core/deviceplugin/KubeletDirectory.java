package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.BootGrpc;
import dev.holdfast.proto.control.ReleaseRequest;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.proto.deviceplugin.RegistrationGrpc;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens and removes our sockets in the kubelet's device-plugin directory, and calls Register on the
 * kubelet's socket there. Its file I/O runs on the thread "sockets".
 */
public final class KubeletDirectory implements Sockets, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KubeletDirectory.class);

  private final Path path;
  private final Path socketDirectory;
  private final String instance;
  private final ListSender lists;
  private final UnixRpc rpc;
  private final Scheduler scheduler;
  private final Set<Server> retiring = ConcurrentHashMap.newKeySet();
  private final ExecutorService socketThread = Worker.newThread("sockets");
  // Used only on the socket thread.
  private final SpareServers spares;
  private final AtomicReference<@Nullable ManagedChannel> spareChannel = new AtomicReference<>();
  // These two are used only on the event loop.
  private long serial;
  private @Nullable Connection connection;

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

  /** {@code socketDirectory} is where our sockets go: {@code path} itself, or a directory in it. */
  public KubeletDirectory(
      Path path,
      Path socketDirectory,
      String instance,
      ListSender lists,
      UnixRpc rpc,
      Scheduler scheduler) {
    this.lists = lists;
    this.path = path;
    this.socketDirectory = socketDirectory;
    this.instance = instance;
    this.rpc = rpc;
    this.scheduler = scheduler;
    spares = new SpareServers(path, rpc);
  }

  /** Sets gRPC up while the caller scans the host. */
  public void warmUp() {
    socketThread.execute(this::prepareChannel);
  }

  @Override
  public void removeDeadSockets() {
    socketThread.execute(() ->
        List.of(socketDirectory, spares.directory())
            .forEach(KubeletDirectory::removeDeadSocketsIn));
  }

  private static void removeDeadSocketsIn(Path directory) {
    try {
      for (String name : Directories.names(directory)) {
        Path socket = directory.resolve(name);
        if (SocketNames.isOurs(name) && SocketState.of(socket) == SocketState.DEAD) {
          Files.deleteIfExists(socket);
        }
      }
    } catch (IOException e) {
      LOG.warn(
          "Cannot remove dead sockets: {}",
          SocketState.isDenial(e)
              ? SocketState.denial("delete files in", directory)
              : Text.cause(e));
    }
  }

  /** Identifies the current kubelet.sock, if there is one. */
  public Optional<String> kubeletRun() {
    rpc.checkOffLoop();
    return Directories.identity(kubeletSocket());
  }

  public boolean isDeleted() {
    rpc.checkOffLoop();
    return Directories.isDeletedMount(path);
  }

  /** Waits until the closed endpoints have sent their last answers and removed their sockets. */
  @Override
  public void close() {
    rpc.checkOffLoop();
    lists.close();
    socketThread.close();
    spares.close();
    Optional.ofNullable(spareChannel.get()).ifPresent(ManagedChannel::shutdownNow);
    try {
      for (Server server : retiring) {
        server.awaitTermination(1, TimeUnit.SECONDS);
        server.shutdownNow();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public Endpoint.Opener opener(ResourceState resource, Allocations allocations) {
    return (decoy, listener) -> {
      // Newer kubelets refuse a reused path, and closing an old server would unlink the new socket.
      Path socket = socketDirectory.resolve(SocketNames.ours(instance, ++serial));
      SocketEndpoint endpoint =
          new SocketEndpoint(this, socket, resource, allocations, decoy, listener);
      socketThread.execute(endpoint::listenAndRegister);
      return endpoint;
    };
  }

  /** Does on the socket thread what need not wait for the kubelet's return. */
  void prepare(ResourceName resource, String socketName) {
    spares.prepare(resource, socketName);
    prepareChannel();
  }

  /** Runs on the socket thread. */
  Server serve(ResourceName resource, Path socket, ServerServiceDefinition service)
      throws IOException {
    return spares.serve(resource, socket, service);
  }

  /** A channel connects only at its first call. */
  private void prepareChannel() {
    if (spareChannel.get() == null) {
      spareChannel.set(rpc.connect(kubeletSocket()));
    }
  }

  @Override
  public void findDeleted(Set<Endpoint> endpoints, Consumer<Endpoint> deleted) {
    if (!endpoints.isEmpty()) {
      socketThread.execute(() ->
          endpoints.stream()
              .filter(endpoint -> !endpoint.socketExists())
              .forEach(endpoint -> scheduler.execute(() -> deleted.accept(endpoint))));
    }
  }

  void register(
      String kubeletRun, RegisterRequest request, Duration deadline, Consumer<Status> done) {
    scheduler.checkOnLoop();
    if (connection == null || connection.calls == 0 || !connection.kubeletRun.equals(kubeletRun)) {
      ManagedChannel spare = spareChannel.getAndSet(null);
      connection = new Connection(kubeletRun, spare == null ? rpc.connect(kubeletSocket()) : spare);
    }
    Connection used = connection;
    used.calls++;
    Consumer<Status> ended =
        status -> {
          if (--used.calls == 0) {
            used.channel.shutdownNow();
          }
          done.accept(status);
        };
    RegistrationGrpc.newStub(used.channel)
        .withDeadlineAfter(deadline)
        .register(
            request,
            Calls.observe(_ -> {}, status -> scheduler.execute(() -> ended.accept(status))));
  }

  @Override
  public void releaseFromBoot(ResourceName resource, Consumer<Boolean> done) {
    ManagedChannel channel = rpc.connect(BootReport.controlSocket(path));
    BootGrpc.newStub(channel)
        .withDeadlineAfter(Duration.ofSeconds(10))
        .release(
            ReleaseRequest.newBuilder().setResource(resource.toString()).build(),
            Calls.observe(
                _ -> {},
                status ->
                    scheduler.execute(() -> {
                      channel.shutdownNow();
                      done.accept(status.isOk());
                    })));
  }

  /** Stops listening now, and drops the connections once any Allocate on them is over. */
  void retire(Server server, Path socket) {
    retiring.add(server.shutdown());
    // Netty unlinks only the path that it bound, which a spare server has left.
    var _ = socket.toFile().delete();
    scheduler.after(
        Allocations.DEADLINE.plusSeconds(1), () -> retiring.remove(server.shutdownNow()));
  }

  @Override
  public void measureKubelet(Endpoint endpoint) {
    socketThread.execute(endpoint::measureKubelet);
  }

  @Override
  public boolean isListing(ResourceName resource) {
    return lists.isSending(resource.toString());
  }

  @Override
  public Optional<Duration> longRestart() {
    return lists.longRestart();
  }

  ListSender lists() {
    return lists;
  }

  Scheduler scheduler() {
    return scheduler;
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
