package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.files.Directories;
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

/** An endpoint on a real socket. Its state belongs to the event loop. */
final class SocketEndpoint implements Endpoint {
  // Below the registrar's own deadline, so that a silent kubelet is told from one that opens no
  // stream.
  private static final Duration REGISTER_DEADLINE = Registrar.STREAM_DEADLINE.minusSeconds(1);

  private final KubeletDirectory directory;
  private final ResourceState shelf;
  private final Endpoint.Listener listener;
  private final DevicePluginService service;
  private final Path socket;
  private volatile String kubeletRun = "";
  private @Nullable Server server;
  private boolean closed;

  SocketEndpoint(
      KubeletDirectory directory,
      ResourceState shelf,
      Allocations allocations,
      boolean shield,
      Endpoint.Listener listener) {
    this.directory = directory;
    this.shelf = shelf;
    this.listener = listener;
    this.socket = directory.newSocket();
    this.service =
        new DevicePluginService(
            shelf,
            allocations,
            shield,
            () -> listener.streamOpened(this),
            () -> listener.streamEnded(this));
  }

  /** Runs off the event loop, because starting a server waits for that loop. */
  void listenAndRegister() {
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
    kubeletRun = Directories.identity(directory.kubeletSocket()).orElse("");
    try {
      Server started = directory.rpc().serve(socket, service.definition());
      directory.onLoop(() -> register(started));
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
    return Files.exists(socket);
  }

  @Override
  public void sendList() {
    service.sendList();
  }

  @Override
  public void close() {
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
            .setResourceName(shelf.name().toString())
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
    directory.onLoop(() -> listener.failed(this, obstacle, detail));
  }
}
