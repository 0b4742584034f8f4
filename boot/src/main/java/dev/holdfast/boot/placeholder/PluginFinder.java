package dev.holdfast.boot.placeholder;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.vendor.SocketEntry;
import dev.holdfast.common.vendor.VendorSockets;
import dev.holdfast.proto.pluginregistration.InfoRequest;
import dev.holdfast.proto.pluginregistration.PluginInfo;
import dev.holdfast.proto.pluginregistration.RegistrationGrpc;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Looks for the socket of another vendor's plugin. Only one thread may use it. */
final class PluginFinder {
  private static final Duration DEADLINE = Duration.ofSeconds(1);

  private final UnixRpc rpc;
  private final Path pluginDir;
  private final Path registry;
  private final Map<String, PluginInfo> infoByIdentity = new HashMap<>();

  PluginFinder(UnixRpc rpc, Path pluginDir, Path registry) {
    this.rpc = rpc;
    this.pluginDir = pluginDir;
    this.registry = registry;
  }

  /** Empty unless exactly one live socket matches. */
  Optional<Path> find(SocketEntry entry) {
    Stream<Path> matching =
        entry.isInRegistry()
            ? VendorSockets.inRegistry(registry)
                .flatMap(socket ->
                    info(socket)
                        .filter(info ->
                            info.getType().equals("DevicePlugin")
                                && info.getName().equals(entry.resource()))
                        .map(info -> VendorSockets.endpoint(socket, info))
                        .stream())
            : VendorSockets.in(pluginDir).filter(entry::matches);
    List<Path> live = matching.filter(PluginFinder::listens).toList();
    return live.stream().filter(_ -> live.size() == 1).findFirst();
  }

  /** Whether any other vendor's device plugin runs. */
  boolean anyListens() {
    return Stream.concat(
            VendorSockets.in(pluginDir),
            VendorSockets.inRegistry(registry)
                .filter(socket ->
                    info(socket).filter(info -> info.getType().equals("DevicePlugin")).isPresent()))
        .anyMatch(PluginFinder::listens);
  }

  private Optional<PluginInfo> info(Path socket) {
    String identity = socket + " " + Directories.identity(socket);
    if (!infoByIdentity.containsKey(identity) && listens(socket)) {
      ManagedChannel channel = rpc.connect(socket);
      try {
        infoByIdentity.put(
            identity,
            RegistrationGrpc.newBlockingStub(channel)
                .withDeadlineAfter(DEADLINE)
                .getInfo(InfoRequest.getDefaultInstance()));
      } catch (StatusRuntimeException e) {
        return Optional.empty();
      } finally {
        channel.shutdownNow();
      }
    }
    return Optional.ofNullable(infoByIdentity.get(identity));
  }

  private static boolean listens(Path socket) {
    return SocketState.of(socket) == SocketState.LISTENING;
  }
}
