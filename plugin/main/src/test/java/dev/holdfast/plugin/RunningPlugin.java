package dev.holdfast.plugin;

import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.plugin.cli.Command;
import dev.holdfast.plugin.cli.CommandLine;
import dev.holdfast.plugin.core.DevicePlugin;
import dev.holdfast.proto.control.ControlGrpc;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Pulse;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.Unchecked;
import io.grpc.ManagedChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** The whole plugin in this process, on real sockets. Two of them can share a node. */
public final class RunningPlugin implements AutoCloseable {
  public final CountDownLatch exitRequested = new CountDownLatch(1);
  public final ControlGrpc.ControlBlockingStub control;
  private final DevicePlugin plugin;
  private final UnixRpc rpc = new UnixRpc();
  private final ManagedChannel channel;
  private boolean closed;

  /**
   * Uses {@code host}, {@code config} and {@code state} under {@code node}; {@code pod} tells two
   * plugins apart.
   */
  public RunningPlugin(
      Path node,
      String pod,
      FakeKubelet kubelet,
      Map<String, String> variables,
      String... arguments) {
    Path socket = node.resolve(pod + ".sock");
    Map<String, String> environment = NodeVariables.of(node, kubelet);
    environment.put("HOLDFAST_CONTROL_SOCKET", socket.toString());
    environment.putAll(variables);
    Command.Serve settings =
        (Command.Serve) Unchecked.get(() -> CommandLine.parse(List.of(arguments), environment));
    plugin =
        new DevicePlugin(
            settings.core(),
            context -> PluginParts.of(settings, context),
            exitRequested::countDown);
    Unchecked.run(plugin::start);
    channel = rpc.connect(socket);
    control = ControlGrpc.newBlockingStub(channel);
  }

  /** Opens the Watch stream, as a watchdog does. */
  public void attachWatchdog() {
    attachWatchdog(_ -> {});
  }

  public void attachWatchdog(Consumer<Pulse> pulses) {
    ControlGrpc.newStub(channel)
        .watch(Nothing.getDefaultInstance(), Calls.observe(pulses, _ -> {}));
  }

  public void reload() {
    plugin.reload();
  }

  public PluginStatus status() {
    return control.getStatus(Nothing.getDefaultInstance());
  }

  public ResourceStatus status(String resource) {
    return status().getResourcesList().stream()
        .filter(status -> status.getName().equals(resource))
        .findFirst()
        .orElseThrow();
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      channel.shutdownNow();
      rpc.close();
      plugin.close();
    }
  }
}
