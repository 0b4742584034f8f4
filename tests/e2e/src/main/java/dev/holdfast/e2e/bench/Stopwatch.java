package dev.holdfast.e2e.bench;

import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Helm;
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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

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

  /** Replaces any pod with a new one, and waits until that serves. */
  void deploy(Map<String, String> files) {
    apply(files, Map.of());
    new Holdfast(lab).awaitRollout();
  }

  /** The plain manifests lack watchdog.syncAllocatable, so this renders the chart's defaults. */
  private void apply(Map<String, String> files, Map<String, String> variables) {
    Holdfast holdfast = new Holdfast(lab);
    holdfast.remove();
    holdfast.writeConfigMap(files);
    Helm helm = Helm.withChartOf(lab, Lab.build());
    holdfast.applyText(
        helm.run("template holdfast " + helm.chart() + " --kube-version " + Lab.version()),
        variables);
  }

  /** Deploys a new pod, and returns the time from its plugin's process to the last first list. */
  double freshStart(
      Map<String, String> files, Map<String, String> variables, Set<String> resources) {
    Holdfast holdfast = new Holdfast(lab);
    apply(files, variables);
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
    Holdfast holdfast = new Holdfast(lab);
    return millicoresAtRest(
        duration, List.of(holdfast.process("plugin"), holdfast.process("watchdog")));
  }

  double millicoresAtRest(Duration duration, List<ProcessHandle> processes) {
    LongSupplier used = () -> processes.stream().map(Usage::of).mapToLong(Usage::cpuNanos).sum();
    long before = used.getAsLong();
    idle(duration);
    return 1000.0 * (used.getAsLong() - before) / duration.toNanos();
  }
}
