package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.rpc.Calls;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import org.jspecify.annotations.Nullable;

/** Implements the device-plugin API on one socket. gRPC runs its handlers on the event loop. */
final class DevicePluginService {
  private final ResourceState resource;
  private final Allocations allocations;
  private final boolean decoy;
  private final Runnable opened;
  private final Runnable ended;
  private @Nullable ServerCallStreamObserver<DeviceList> stream;
  private boolean streamed;
  private boolean listDue;
  private boolean optionsRefused;

  DevicePluginService(
      ResourceState resource,
      Allocations allocations,
      boolean decoy,
      Runnable opened,
      Runnable ended) {
    this.resource = resource;
    this.allocations = allocations;
    this.decoy = decoy;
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
                (request, call) -> allocations.allocate(resource, request, call)))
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
    if (decoy) {
      optionsRefused = true;
      call.onError(
          Status.UNAVAILABLE
              .withDescription(
                  "holdfast is handing over to a new pod; this registration fails on purpose")
              .asRuntimeException());
    } else {
      Calls.reply(call, DevicePluginOptions.getDefaultInstance());
    }
  }

  private void listAndWatch(ServerCallStreamObserver<DeviceList> call) {
    if (streamed) {
      // The kubelet opens one stream per socket. A second one is a debugging tool's, and its end
      // needs no repair.
      call.setOnCancelHandler(() -> {});
      call.onNext(resource.list());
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
      stream.onNext(resource.list());
    }
  }
}
