package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import io.grpc.Server;
import io.grpc.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An endpoint on a real socket. Its state is changed only on the event loop. */
final class SocketEndpoint implements Endpoint {
  // Shorter than the registrar's deadline, to distinguish a silent kubelet from one that opens no
  // stream.
  private static final Duration REGISTER_DEADLINE = Registrar.STREAM_DEADLINE.minusSeconds(1);

  private final KubeletDirectory directory;
  private final ResourceState resource;
  private final Endpoint.Listener listener;
  private final DevicePluginService service;
  private final Path socket;
  private volatile String kubeletRun = "";
  private @Nullable Server server;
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
    this.service =
        new DevicePluginService(
            resource,
            allocations,
            decoy,
            () -> listener.streamOpened(this),
            () -> listener.streamEnded(this));
  }

  /** Reads the disk, and waits for the event loop to bind the socket. */
  void listenAndRegister() {
    directory.rpc().checkOffLoop();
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
      return;
    }
    kubeletRun = directory.kubeletRun().orElse("");
    try {
      Server started = directory.rpc().serve(socket, service.definition());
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
  public void sendList() {
    directory.rpc().checkOnLoop();
    service.sendList();
  }

  @Override
  public void close() {
    directory.rpc().checkOnLoop();
    closed = true;
    service.endStream();
    if (server != null) {
      directory.retire(server);
      server = null;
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
            .setEndpoint(socketName())
            .setResourceName(resource.name().toString())
            .setOptions(DevicePluginOptions.getDefaultInstance())
            .build();
    directory.register(kubeletRun, request, REGISTER_DEADLINE, this::registered);
  }

  private void registered(Status status) {
    if (status.isOk()) {
      return;
    }
    if (service.hasRefusedOptions()) {
      listener.shielded(this);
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
