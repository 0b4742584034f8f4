package dev.holdfast.boot.placeholder;

import dev.holdfast.boot.plan.Answers;
import dev.holdfast.boot.plan.Listing;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.AllocateResponse;
import dev.holdfast.proto.deviceplugin.ContainerAllocateRequest;
import dev.holdfast.proto.deviceplugin.ContainerPreferredAllocationRequest;
import dev.holdfast.proto.deviceplugin.ContainerPreferredAllocationResponse;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.proto.deviceplugin.ListAndWatchResponse;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.proto.deviceplugin.NumaNode;
import dev.holdfast.proto.deviceplugin.PreStartContainerRequest;
import dev.holdfast.proto.deviceplugin.PreferredAllocationRequest;
import dev.holdfast.proto.deviceplugin.PreferredAllocationResponse;
import dev.holdfast.proto.deviceplugin.TopologyInfo;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves the device-plugin API on one socket. It lists the devices, and lets no container start.
 */
final class Endpoint extends DevicePluginGrpc.DevicePluginImplBase implements AutoCloseable {
  /**
   * What all endpoints of a resource have in common. {@code streamEnded} and {@code called} run on
   * the event loop.
   */
  record Resource(
      Listing listing,
      ListAndWatchResponse list,
      DeviceInfoFiles files,
      Runnable streamEnded,
      Runnable called) {
    DevicePluginOptions options() {
      return DevicePluginOptions.newBuilder()
          .setPreStartRequired(true)
          .setGetPreferredAllocationAvailable(listing.vendor().isPresent())
          .build();
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(Endpoint.class);

  final Path socket;
  private final Resource resource;
  private final boolean decoy;
  private final Server server;
  private volatile boolean askedForOptions;
  private volatile boolean streaming;

  Endpoint(UnixRpc rpc, Path socket, Resource resource, boolean decoy) throws IOException {
    this.socket = socket;
    this.resource = resource;
    this.decoy = decoy;
    server = rpc.serve(socket, bindService());
  }

  static ListAndWatchResponse list(Listing listing) {
    ListAndWatchResponse.Builder list = ListAndWatchResponse.newBuilder();
    listing
        .devices()
        .forEach((id, numaNodes) -> {
          ListedDevice.Builder device = ListedDevice.newBuilder().setId(id).setHealth("Healthy");
          if (!numaNodes.isEmpty()) {
            TopologyInfo.Builder topology = TopologyInfo.newBuilder();
            numaNodes.forEach(node -> topology.addNodes(NumaNode.newBuilder().setId(node)));
            device.setTopology(topology);
          }
          list.addDevices(device);
        });
    return list.build();
  }

  boolean isStreaming() {
    return streaming;
  }

  /** False up to 1.24, where a decoy would not fail, and none is needed. */
  boolean wasAskedForOptions() {
    return askedForOptions;
  }

  @Override
  public void getDevicePluginOptions(Empty request, StreamObserver<DevicePluginOptions> call) {
    askedForOptions = true;
    if (decoy) {
      refuse(call, "is handing over; this registration fails on purpose");
    } else {
      Calls.reply(call, resource.options());
    }
  }

  @Override
  public void listAndWatch(Empty request, StreamObserver<ListAndWatchResponse> call) {
    streaming = true;
    ((ServerCallStreamObserver<ListAndWatchResponse>) call)
        .setOnCancelHandler(() -> {
          streaming = false;
          resource.streamEnded().run();
        });
    call.onNext(resource.list());
  }

  @Override
  public void preStartContainer(PreStartContainerRequest request, StreamObserver<Empty> call) {
    resource.called().run();
    refuse(
        call,
        "is waiting for the plugin of "
            + resource.listing().resource()
            + " after a reboot; the container will start once that has registered");
  }

  @Override
  public void getPreferredAllocation(
      PreferredAllocationRequest request, StreamObserver<PreferredAllocationResponse> call) {
    PreferredAllocationResponse.Builder reply = PreferredAllocationResponse.newBuilder();
    for (ContainerPreferredAllocationRequest container : request.getContainersList()) {
      reply.addContainers(
          ContainerPreferredAllocationResponse.newBuilder()
              .addAllIds(
                  resource
                      .listing()
                      .answers()
                      .prefer(
                          container.getAvailableIdsList(),
                          container.getMustIncludeIdsList(),
                          container.getSize())));
    }
    Calls.reply(call, reply.build());
  }

  @Override
  public void allocate(AllocateRequest request, StreamObserver<AllocateResponse> call) {
    Answers answers = resource.listing().answers();
    AllocateResponse.Builder reply = AllocateResponse.newBuilder();
    try {
      for (ContainerAllocateRequest container : request.getContainersList()) {
        reply.addContainers(
            answers
                .answer(container.getIdsList())
                .orElseThrow(() -> new IOException("no pod had just these devices")));
        resource.files().write(answers.deviceInfo(container.getIdsList()));
      }
      Calls.reply(call, reply.build());
    } catch (IOException e) {
      String why =
          "cannot answer for "
              + resource.listing().resource()
              + " until its plugin has registered: "
              + Text.cause(e);
      LOG.warn("A new pod has failed, because holdfast-boot {}", why);
      refuse(call, why);
    }
  }

  /** Returns once the connections are closed. */
  @Override
  public void close() {
    try {
      server.shutdownNow().awaitTermination(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static void refuse(StreamObserver<?> call, String why) {
    call.onError(Status.UNAVAILABLE.withDescription("holdfast-boot " + why).asRuntimeException());
  }
}
