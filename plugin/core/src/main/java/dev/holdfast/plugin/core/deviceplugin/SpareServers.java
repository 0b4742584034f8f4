package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.util.MutableHandlerRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Servers that are started while the kubelet is down, so that none has to be once it is back. A
 * starting kubelet deletes every socket in its directory but spares subdirectories, so each waits
 * in one and is then renamed. One thread at a time may use this.
 */
final class SpareServers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SpareServers.class);

  private record Spare(Server server, Path socket, MutableHandlerRegistry methods) {}

  private final Path directory;
  private final UnixRpc rpc;
  private final Map<ResourceName, Spare> spares = new HashMap<>();

  SpareServers(Path pluginDir, UnixRpc rpc) {
    this.directory = pluginDir.resolve(SocketNames.SPARE_DIRECTORY);
    this.rpc = rpc;
  }

  Path directory() {
    return directory;
  }

  /** Starts a server for the resource unless it has one. A failure only costs time later. */
  void prepare(ResourceName resource, String socketName) {
    if (spares.containsKey(resource)) {
      return;
    }
    Path socket = directory.resolve(socketName);
    MutableHandlerRegistry methods = new MutableHandlerRegistry();
    try {
      if (directory.toFile().mkdir() || Files.isDirectory(directory)) {
        spares.put(resource, new Spare(rpc.serve(socket, methods), socket, methods));
      }
    } catch (IOException e) {
      LOG.debug("Cannot listen on {}: {}", socket, Text.cause(e));
    }
  }

  /** Listens on the path, which the caller must unlink. Without a spare it starts a new server. */
  Server serve(ResourceName resource, Path socket, ServerServiceDefinition service)
      throws IOException {
    Spare spare = spares.remove(resource);
    if (spare != null) {
      var _ = spare.methods().addService(service);
      try {
        Files.move(spare.socket(), socket, StandardCopyOption.ATOMIC_MOVE);
        return spare.server();
      } catch (IOException e) {
        LOG.debug("Cannot move {}: {}", spare.socket(), Text.cause(e));
        spare.server().shutdownNow();
      }
    }
    return rpc.serve(socket, service);
  }

  @Override
  public void close() {
    for (Spare spare : spares.values()) {
      spare.server().shutdownNow();
      var _ = spare.socket().toFile().delete();
    }
    // This fails while another pod has sockets there.
    var _ = directory.toFile().delete();
  }
}
