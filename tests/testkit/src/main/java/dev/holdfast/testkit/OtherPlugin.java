package dev.holdfast.testkit;

import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.AllocateResponse;
import dev.holdfast.proto.deviceplugin.ContainerAllocateRequest;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import dev.holdfast.proto.deviceplugin.DeviceSpec;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.proto.deviceplugin.ListAndWatchResponse;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.proto.deviceplugin.RegistrationGrpc;
import io.grpc.Attributes;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Somebody else's device plugin: it registers when told to, and repairs nothing. */
public final class OtherPlugin extends DevicePluginGrpc.DevicePluginImplBase
    implements AutoCloseable {
  private final UnixRpc rpc = new UnixRpc();
  private final Path socket;
  private final String resource;
  private final List<StreamObserver<ListAndWatchResponse>> streams = new CopyOnWriteArrayList<>();
  private final Semaphore opened = new Semaphore(0);
  private final List<String> ids;
  private volatile ListAndWatchResponse list;
  private volatile DevicePluginOptions options = DevicePluginOptions.getDefaultInstance();
  private final Queue<Runnable> onNextConnection = new ConcurrentLinkedQueue<>();
  private volatile List<DeviceSpec> nodes = List.of();
  private volatile boolean hasOptions = true;
  private @Nullable Server server;

  public OtherPlugin(Path socket, String resource, List<String> ids) {
    this.socket = socket;
    this.resource = resource;
    this.ids = List.copyOf(ids);
    this.list = list(this.ids, ids.size());
  }

  /** Serves {@code count} numbered devices, and returns once the kubelet has asked for them. */
  public static OtherPlugin serving(Path socket, String resource, int count) {
    OtherPlugin plugin = new OtherPlugin(socket, resource, numbered(count));
    plugin.register();
    return plugin;
  }

  public static List<String> numbered(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  /** Listens anew, and registers nothing. In plugins_registry, the kubelet finds it by itself. */
  public void listen() {
    Unchecked.run(() -> {
      stopListening();
      Files.deleteIfExists(socket);
      server =
          rpc.serve(
              socket,
              ServerInterceptors.intercept(bindService(), new Connections()),
              new RegistryService("DevicePlugin", resource, "v1beta1").bindService());
      // The lab's kubelet runs under another user ID.
      Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
    });
  }

  /** Listens anew and registers. Returns once the kubelet has opened its stream. */
  public void register() {
    listen();
    callRegister();
    Unchecked.run(() -> {
      if (!opened.tryAcquire(15, TimeUnit.SECONDS)) {
        throw new IOException("the kubelet opened no stream for " + resource);
      }
    });
  }

  /**
   * Makes a second Register that fails, after which the kubelet misses this plugin's exit. From
   * 1.37 it refuses the path, and from 1.25 it gives up when it gets no options.
   */
  public void failToRegisterAgain() {
    hasOptions = false;
    try {
      callRegister();
    } catch (StatusRuntimeException expected) {
      return;
    }
    throw new AssertionError("the kubelet took the second Register");
  }

  private void callRegister() {
    ManagedChannel kubelet = rpc.connect(socket.resolveSibling(SocketNames.KUBELET));
    try {
      var _ =
          RegistrationGrpc.newBlockingStub(kubelet)
              .withDeadlineAfter(Duration.ofSeconds(15))
              .register(
                  RegisterRequest.newBuilder()
                      .setVersion("v1beta1")
                      .setEndpoint(String.valueOf(socket.getFileName()))
                      .setResourceName(resource)
                      .build());
    } finally {
      kubelet.shutdownNow();
    }
  }

  /** Reports only the first {@code healthy} devices as healthy. */
  public void setHealthy(int healthy) {
    list = list(ids, healthy);
    rpc.loop().execute(() -> streams.forEach(stream -> stream.onNext(list)));
  }

  /** From now on every answer has this device node. */
  public void giveNode(String path) {
    nodes =
        List.of(
            DeviceSpec.newBuilder()
                .setHostPath(path)
                .setContainerPath(path)
                .setPermissions("rw")
                .build());
  }

  public void setOptions(DevicePluginOptions options) {
    this.options = options;
  }

  /** Ends its streams, and goes on listening. */
  public void endStreams() {
    rpc.loop()
        .execute(() -> {
          streams.forEach(StreamObserver::onCompleted);
          streams.clear();
        });
  }

  /** Runs this once, before it answers the first call on a connection that has made none. */
  public void onNextConnection(Runnable action) {
    onNextConnection.add(action);
  }

  /** Answers no call until the returned action has run. */
  public Runnable freeze() {
    Semaphore thawed = new Semaphore(0);
    rpc.loop().execute(thawed::acquireUninterruptibly);
    return thawed::release;
  }

  @Override
  public void getDevicePluginOptions(Empty request, StreamObserver<DevicePluginOptions> call) {
    if (hasOptions) {
      Calls.reply(call, options);
    } else {
      call.onError(Status.UNAVAILABLE.asException());
    }
  }

  @Override
  public void listAndWatch(Empty request, StreamObserver<ListAndWatchResponse> call) {
    ((ServerCallStreamObserver<ListAndWatchResponse>) call)
        .setOnCancelHandler(() -> streams.remove(call));
    streams.add(call);
    call.onNext(list);
    opened.release();
  }

  @Override
  public void allocate(AllocateRequest request, StreamObserver<AllocateResponse> call) {
    AllocateResponse.Builder reply = AllocateResponse.newBuilder();
    for (ContainerAllocateRequest container : request.getContainersList()) {
      reply.addContainers(
          ContainerAllocateResponse.newBuilder()
              .addAllDevices(nodes)
              .putEnvs("OTHER_PLUGIN_IDS", String.join(",", container.getIdsList())));
    }
    Calls.reply(call, reply.build());
  }

  @Override
  public void close() {
    stopListening();
    rpc.close();
  }

  private void stopListening() {
    Server listening = server;
    server = null;
    if (listening != null) {
      Unchecked.run(() -> listening.shutdownNow().awaitTermination());
    }
  }

  private final class Connections implements ServerInterceptor {
    // The calls on one connection share their attributes.
    private final Set<Attributes> known = Collections.newSetFromMap(new IdentityHashMap<>());

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
        ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
      if (known.add(call.getAttributes())) {
        Optional.ofNullable(onNextConnection.poll()).ifPresent(Runnable::run);
      }
      return next.startCall(call, headers);
    }
  }

  private static ListAndWatchResponse list(List<String> ids, int healthy) {
    return ListAndWatchResponse.newBuilder()
        .addAllDevices(
            IntStream.range(0, ids.size())
                .mapToObj(i ->
                    ListedDevice.newBuilder()
                        .setId(ids.get(i))
                        .setHealth(i < healthy ? "Healthy" : "Unhealthy")
                        .build())
                .toList())
        .build();
  }
}
