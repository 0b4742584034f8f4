package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.AllocateResponse;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.deviceplugin.ContainerPreferredAllocationResponse;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.proto.deviceplugin.ListAndWatchResponse;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.proto.deviceplugin.PreferredAllocationRequest;
import dev.holdfast.proto.deviceplugin.PreferredAllocationResponse;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.proto.deviceplugin.RegistrationGrpc;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Wait;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The kubelet itself gives one ID to two pods, if a pod-resources List call finds a finished device
 * pod while an Allocate call is open. A kubelet that keeps the IDs of open calls fails this test.
 */
class HeldTwiceTest extends GuardTestBase {
  private static final String GPU = "vendor.example/gpu";
  private static final String NIC = "other.example/nic";
  private static final String LEAVING = "leaving";
  private static final String LEAVING_SECONDS = "1000027";

  @BeforeAll
  void deploy() {
    install(Map.of(), "--set mode=watchdog-only --set watchdog.expect={%s=2}".formatted(GPU));
  }

  @Test
  void anIdThatTheKubeletGaveToTwoPodsIsAWarningUntilOneHasGone() throws IOException {
    try (SlowPlugin gpu = new SlowPlugin(lab.pluginDir().resolve("slow.sock"));
        OtherPlugin _ = OtherPlugin.serving(lab.pluginDir().resolve("nic.sock"), NIC, 1)) {
      Wait.until("the Node", () -> kubelet.allocatable(GPU) == 2 && kubelet.allocatable(NIC) == 1);
      beginToStopADevicePod();

      String first = pods.create(Map.of(GPU, 1));
      Wait.until("the Allocate call", gpu.called::isDone);
      assertThat(lab.processes(LEAVING_SECONDS).getFirst().destroyForcibly()).isTrue();
      Wait.until(
          "a List call to drop the finished pod",
          () -> kubelet.holdings().stream().map(PodDevices::resource).noneMatch(NIC::equals));
      gpu.mayAnswer.complete(null);
      pods.awaitRunning(first);
      String second = pods.run(Map.of(GPU, 1));
      assertThat(pods.variable(first, "GPU_ID")).isEqualTo("gpu-0");
      assertThat(pods.variable(second, "GPU_ID")).isEqualTo("gpu-0");

      assertAlert(
          "DeviceHeldTwice", GPU, "gpu-0", "default/" + first, "default/" + second, "Delete one");
      assertThat(holdfast.page("/metrics")).doesNotContain("default/" + first);

      pods.delete(second);
      events.awaitWith("PluginRecovered", "two pods hold the same device");
      awaitNoAlert();
      assertThat(Checkpoint.allocations(lab.pluginDir()))
          .as("the checkpoint, which still has the deleted pod")
          .filteredOn(entry -> entry.resource().equals(GPU))
          .hasSize(2);
      assertThat(events.warnings()).hasSize(1);
      assertThat(pods.isUndisturbed(first)).isTrue();
    }
  }

  /**
   * An open Allocate call blocks the kubelet's main loop, so only a pod that the kubelet is already
   * stopping can finish meanwhile. This one stays until its process is killed.
   */
  private void beginToStopADevicePod() {
    lab.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: %s, namespace: default}
        spec:
          nodeName: %s
          hostNetwork: true
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 300
          containers:
            - name: main
              image: localhost/busybox:lab
              command: [sh, -c, "trap '' TERM; exec sleep %s"]
              resources: {limits: {%s: 1}}
        """
            .formatted(LEAVING, Lab.NODE, LEAVING_SECONDS, NIC));
    pods.awaitRunning(LEAVING);
    Wait.until("its process", () -> lab.processes(LEAVING_SECONDS).size() == 1);
    pods.delete(LEAVING);
    pods.awaitEvent(LEAVING, "Stopping container");
  }

  /** Has two devices, prefers the lowest free one, and answers Allocate only once it may. */
  private static final class SlowPlugin extends DevicePluginGrpc.DevicePluginImplBase
      implements AutoCloseable {
    private static final DevicePluginOptions OPTIONS =
        DevicePluginOptions.newBuilder().setGetPreferredAllocationAvailable(true).build();

    final CompletableFuture<Void> called = new CompletableFuture<>();
    final CompletableFuture<Void> mayAnswer = new CompletableFuture<>();
    private final UnixRpc rpc = new UnixRpc();
    private final Server server;

    SlowPlugin(Path socket) throws IOException {
      server = rpc.serve(socket, bindService());
      // The lab's kubelet runs under another user ID.
      Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
      ManagedChannel channel = rpc.connect(socket.resolveSibling(SocketNames.KUBELET));
      try {
        var _ =
            RegistrationGrpc.newBlockingStub(channel)
                .withDeadlineAfter(Duration.ofSeconds(15))
                .register(
                    RegisterRequest.newBuilder()
                        .setVersion("v1beta1")
                        .setEndpoint(socket.getFileName().toString())
                        .setResourceName(GPU)
                        .build());
      } finally {
        channel.shutdownNow();
      }
    }

    @Override
    public void getDevicePluginOptions(Empty request, StreamObserver<DevicePluginOptions> call) {
      Calls.reply(call, OPTIONS);
    }

    @Override
    public void listAndWatch(Empty request, StreamObserver<ListAndWatchResponse> call) {
      call.onNext(
          ListAndWatchResponse.newBuilder()
              .addDevices(ListedDevice.newBuilder().setId("gpu-0").setHealth("Healthy"))
              .addDevices(ListedDevice.newBuilder().setId("gpu-1").setHealth("Healthy"))
              .build());
    }

    @Override
    public void getPreferredAllocation(
        PreferredAllocationRequest request, StreamObserver<PreferredAllocationResponse> call) {
      String lowest = Collections.min(request.getContainers(0).getAvailableIdsList());
      Calls.reply(
          call,
          PreferredAllocationResponse.newBuilder()
              .addContainers(ContainerPreferredAllocationResponse.newBuilder().addIds(lowest))
              .build());
    }

    @Override
    public void allocate(AllocateRequest request, StreamObserver<AllocateResponse> call) {
      AllocateResponse reply =
          AllocateResponse.newBuilder()
              .addContainers(
                  ContainerAllocateResponse.newBuilder()
                      .putEnvs("GPU_ID", request.getContainers(0).getIds(0)))
              .build();
      var _ = mayAnswer.thenRun(() -> Calls.reply(call, reply));
      called.complete(null);
    }

    @Override
    public void close() {
      server.shutdownNow();
      rpc.close();
    }
  }
}
