package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Serves the device-plugin API on one socket, and registers that socket with the kubelet. gRPC runs
 * its handlers on the event loop, and its state is changed only there.
 */
final class SocketEndpoint implements Endpoint {
  // Shorter than the registrar's deadline, to distinguish a silent kubelet from one that opens no
  // stream.
  private static final Duration REGISTER_DEADLINE = Registrar.STREAM_DEADLINE.minusSeconds(1);

  private final KubeletDirectory directory;
  private final ResourceState resource;
  private final Endpoint.Listener listener;
  private final Allocations allocations;
  private final boolean decoy;
  private final Path socket;
  private volatile String kubeletRun = "";
  private @Nullable Server server;
  private @Nullable ServerCallStreamObserver<DeviceList> stream;
  private boolean hasStreamed;
  private @Nullable DeviceList due;
  private final Consumer<DeviceList> write = this::send;
  private boolean askedForOptions;
  private boolean closed;

  SocketEndpoint(
      KubeletDirectory directory,
      Path socket,
      ResourceState resource,
      Allocations allocations,
      boolean decoy,
      Endpoint.Listener listener) {
    this.directory = directory;
    this.resource = resource;
    this.listener = listener;
    this.socket = socket;
    this.allocations = allocations;
    this.decoy = decoy;
  }

  /** Reads the disk, and waits for the event loop to bind the socket. */
  void listenAndRegister() {
    directory.rpc().checkOffLoop();
    directory.lists().prepare();
    // A starting kubelet deletes every socket and only then listens, so ours must come after its.
    SocketState kubelet = SocketState.of(directory.kubeletSocket());
    if (kubelet == SocketState.DENIED) {
      fail(
          Obstacle.OBSTACLE_PERMISSION_DENIED,
          SocketState.denial("connect to", directory.kubeletSocket()));
      return;
    }
    if (kubelet != SocketState.LISTENING) {
      fail(Obstacle.OBSTACLE_NO_KUBELET, "nothing listens on " + directory.kubeletSocket());
      directory.prepare(resource.name(), socketName());
      return;
    }
    kubeletRun = directory.kubeletRun().orElse("");
    try {
      Server started = directory.serve(resource.name(), socket, service());
      directory.scheduler().execute(() -> register(started));
    } catch (IOException e) {
      if (SocketState.isDenial(e)) {
        fail(
            Obstacle.OBSTACLE_PERMISSION_DENIED,
            SocketState.denial("create a socket in", directory.path()));
      } else {
        fail(Obstacle.OBSTACLE_REFUSED, "cannot listen on " + socket + ": " + Text.cause(e));
      }
    }
  }

  @Override
  public String socketName() {
    return String.valueOf(socket.getFileName());
  }

  @Override
  public String kubeletRun() {
    return kubeletRun;
  }

  @Override
  public boolean socketExists() {
    directory.rpc().checkOffLoop();
    return Files.exists(socket);
  }

  @Override
  public boolean wasAskedForOptions() {
    return askedForOptions;
  }

  /** A stalled kubelet gets only the latest list, when it reads again. */
  @Override
  public void sendList() {
    directory.rpc().checkOnLoop();
    if (stream != null) {
      directory.lists().send(asStream(), resource.list());
    }
  }

  @Override
  public void measureKubelet() {
    directory.lists().measure(asStream(), resource.list());
  }

  @Override
  public void stopSending() {
    directory.lists().cancel(asStream());
  }

  private ListSender.Stream asStream() {
    return new ListSender.Stream(resource.name().toString(), kubeletRun, write);
  }

  private void send(DeviceList list) {
    due = list;
    flush();
  }

  @Override
  public void close() {
    directory.rpc().checkOnLoop();
    closed = true;
    stopSending();
    ServerCallStreamObserver<DeviceList> open = stream;
    stream = null;
    if (open != null) {
      open.onCompleted();
    }
    if (server != null) {
      directory.retire(server, socket);
      server = null;
    }
  }

  private ServerServiceDefinition service() {
    return ServerServiceDefinition.builder(DevicePluginGrpc.SERVICE_NAME)
        .addMethod(
            DevicePluginGrpc.getGetDevicePluginOptionsMethod(),
            ServerCalls.asyncUnaryCall((_, call) -> options(call)))
        .addMethod(
            DeviceList.METHOD,
            ServerCalls.asyncServerStreamingCall(
                (_, call) -> listAndWatch((ServerCallStreamObserver<DeviceList>) call)))
        .addMethod(
            DevicePluginGrpc.getAllocateMethod(),
            ServerCalls.asyncUnaryCall(
                (request, call) -> allocations.allocate(resource, request, call)))
        .addMethod(
            DevicePluginGrpc.getGetPreferredAllocationMethod(),
            ServerCalls.asyncUnaryCall(
                (request, call) -> allocations.prefer(resource, request, call)))
        .addMethod(
            DevicePluginGrpc.getPreStartContainerMethod(),
            ServerCalls.asyncUnaryCall(
                (request, call) -> allocations.preStart(resource, request.getIdsList(), call)))
        .build();
  }

  private void options(StreamObserver<DevicePluginOptions> call) {
    askedForOptions = true;
    if (decoy) {
      String why = "holdfast is handing over; this registration fails on purpose";
      call.onError(Status.UNAVAILABLE.withDescription(why).asRuntimeException());
    } else {
      Calls.reply(call, resource.options());
    }
  }

  private void listAndWatch(ServerCallStreamObserver<DeviceList> call) {
    if (hasStreamed) {
      // The kubelet opens one stream per socket. A second is a debugging tool's, and may end
      // freely.
      call.setOnCancelHandler(() -> {});
      call.onNext(resource.list());
      return;
    }
    hasStreamed = true;
    stream = call;
    call.setOnReadyHandler(this::flush);
    call.setOnCancelHandler(() -> {
      stream = null;
      listener.streamEnded(this);
    });
    listener.streamOpened(this);
  }

  private void flush() {
    DeviceList list = due;
    if (list != null && stream != null && stream.isReady()) {
      due = null;
      stream.onNext(list);
    }
  }

  private void register(Server started) {
    server = started;
    if (closed) {
      close();
      return;
    }
    RegisterRequest request =
        RegisterRequest.newBuilder()
            .setVersion("v1beta1")
            .setEndpoint(directory.path().relativize(socket).toString())
            .setResourceName(resource.name().toString())
            .setOptions(resource.options())
            .build();
    directory.register(kubeletRun, request, REGISTER_DEADLINE, this::registered);
  }

  private void registered(Status status) {
    if (status.isOk()) {
      return;
    }
    if (decoy && askedForOptions) {
      listener.decoyRefused(this);
    } else if (status.getCode() == Status.Code.UNAVAILABLE
        || status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
      listener.failed(
          this, Obstacle.OBSTACLE_NO_KUBELET, "no answer on " + directory.kubeletSocket());
    } else {
      listener.failed(
          this,
          Obstacle.OBSTACLE_REFUSED,
          "the kubelet refused the registration: " + status.getDescription());
    }
  }

  private void fail(Obstacle obstacle, String detail) {
    directory.scheduler().execute(() -> listener.failed(this, obstacle, detail));
  }
}
