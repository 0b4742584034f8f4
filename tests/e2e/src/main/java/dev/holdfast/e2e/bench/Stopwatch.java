package dev.holdfast.e2e.bench;

import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Usage;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.ContainerAllocateRequest;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.testkit.Unchecked;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;

/**
 * Single measurements on the lab node, in milliseconds. The benchmark does nothing else while each
 * is under way.
 */
record Stopwatch(Lab lab) {
  static void idle(Duration duration) {
    Unchecked.run(() -> Thread.sleep(duration));
  }

  double toList(Set<String> resources, Instant since, Duration keepStill) {
    idle(keepStill);
    return Series.millis(new Kubelet(lab).timeToList(resources, since));
  }

  double kubeletRestart(Set<String> resources) {
    return toList(resources, new Kubelet(lab).restart(false), Duration.ofMillis(1500));
  }

  double cutStreams(ProcessHandle plugin) {
    return toList(
        Holdfast.RDMA_98.keySet(), new Faults(lab).cutStreams(plugin), Duration.ofMillis(400));
  }

  /** Deploys a new pod, and returns the time from its plugin's process to the last first list. */
  double freshStart(
      Map<String, String> files, Map<String, String> variables, Set<String> resources) {
    Holdfast holdfast = new Holdfast(lab);
    holdfast.remove();
    holdfast.apply(Holdfast.TWO_CONTAINERS, files, variables);
    idle(Duration.ofSeconds(4));
    double millis = toList(resources, Usage.started(holdfast.process("plugin")), Duration.ZERO);
    holdfast.awaitRollout();
    return millis;
  }

  /** Calls on a connection that is already open, as the kubelet's is. */
  Series allocations(String socket, String id, int calls) {
    try (UnixRpc rpc = new UnixRpc()) {
      ManagedChannel channel = rpc.connect(lab.pluginDir().resolve(socket));
      DevicePluginGrpc.DevicePluginBlockingStub stub = DevicePluginGrpc.newBlockingStub(channel);
      var _ = stub.getDevicePluginOptions(Empty.getDefaultInstance());
      AllocateRequest request =
          AllocateRequest.newBuilder()
              .addContainers(ContainerAllocateRequest.newBuilder().addIds(id))
              .build();
      Series times =
          Series.of(
              calls,
              () -> {
                long start = System.nanoTime();
                var _ = stub.allocate(request);
                return (System.nanoTime() - start) / 1e6;
              });
      channel.shutdownNow();
      return times;
    }
  }

  Usage usage(String program) {
    return Usage.of(new Holdfast(lab).process(program));
  }

  double podPss() {
    return usage("plugin").pss() + usage("watchdog").pss();
  }

  double millicoresAtRest(Duration duration) {
    long before = usage("plugin").cpuNanos() + usage("watchdog").cpuNanos();
    idle(duration);
    return 1000.0
        * (usage("plugin").cpuNanos() + usage("watchdog").cpuNanos() - before)
        / duration.toNanos();
  }
}
