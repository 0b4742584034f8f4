package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.rpc.Replies;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import org.jspecify.annotations.Nullable;

/** The device-plugin API on one socket. Its handlers run on the event loop. */
final class DevicePluginService {
  private final ResourceState shelf;
  private final Allocations allocations;
  private final boolean shield;
  private final Runnable opened;
  private final Runnable ended;
  private @Nullable ServerCallStreamObserver<DeviceList> stream;
  private boolean streamed;
  private boolean listDue;
  private boolean optionsRefused;

  DevicePluginService(
      ResourceState shelf,
      Allocations allocations,
      boolean shield,
      Runnable opened,
      Runnable ended) {
    this.shelf = shelf;
    this.allocations = allocations;
    this.shield = shield;
    this.opened = opened;
    this.ended = ended;
  }

  ServerServiceDefinition definition() {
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
                (request, call) -> allocations.allocate(shelf, request, call)))
        .build();
  }

  boolean hasRefusedOptions() {
    return optionsRefused;
  }

  /** A stalled kubelet gets only the latest list, when it reads again. */
  void sendList() {
    listDue = true;
    flush();
  }

  void endStream() {
    ServerCallStreamObserver<DeviceList> open = stream;
    stream = null;
    if (open != null) {
      open.onCompleted();
    }
  }

  private void options(StreamObserver<DevicePluginOptions> call) {
    if (shield) {
      optionsRefused = true;
      call.onError(
          Status.UNAVAILABLE
              .withDescription(
                  "holdfast is handing over to a new pod; this registration fails on purpose")
              .asRuntimeException());
    } else {
      Replies.send(call, DevicePluginOptions.getDefaultInstance());
    }
  }

  private void listAndWatch(ServerCallStreamObserver<DeviceList> call) {
    if (streamed) {
      // The kubelet opens one stream per socket. This is someone's debugging tool, whose exit means
      // nothing.
      call.setOnCancelHandler(() -> {});
      call.onNext(shelf.list());
      return;
    }
    streamed = true;
    stream = call;
    call.setOnReadyHandler(this::flush);
    call.setOnCancelHandler(() -> {
      stream = null;
      ended.run();
    });
    opened.run();
  }

  private void flush() {
    if (listDue && stream != null && stream.isReady()) {
      listDue = false;
      stream.onNext(shelf.list());
    }
  }
}
