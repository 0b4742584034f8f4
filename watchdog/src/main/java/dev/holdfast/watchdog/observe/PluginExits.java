package dev.holdfast.watchdog.observe;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Holds a connection to each other plugin's socket, and makes no call on it. If that plugin has
 * registered one of our names, its exit sets the count to 0, and a killed one changes no file.
 */
public final class PluginExits implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 32;

  private final UnixRpc rpc;
  private final Path pluginDir;
  private final Runnable exited;
  private final Map<KubeletView.OtherSocket, ManagedChannel> held = new HashMap<>();
  private final Set<KubeletView.OtherSocket> ended = new HashSet<>();
  private List<KubeletView.OtherSocket> listed = List.of();

  public PluginExits(UnixRpc rpc, Path pluginDir, Runnable exited) {
    this.rpc = rpc;
    this.pluginDir = pluginDir;
    this.exited = exited;
  }

  /**
   * Returns whether a plugin has ended since the last call. Each socket is connected to once, so
   * one that refuses or hangs up causes no loop.
   */
  public boolean watch(List<KubeletView.OtherSocket> sockets) {
    Set<KubeletView.OtherSocket> before = Set.copyOf(ended);
    boolean removed =
        !sockets.containsAll(listed.stream().filter(each -> !before.contains(each)).toList());
    listed = List.copyOf(sockets);
    ended.retainAll(sockets);
    for (KubeletView.OtherSocket socket : List.copyOf(held.keySet())) {
      if (!sockets.contains(socket)) {
        requireNonNull(held.remove(socket)).shutdownNow();
      }
    }
    for (KubeletView.OtherSocket socket : sockets) {
      Path path = pluginDir.resolve(socket.name());
      if (held.containsKey(socket)) {
        if (held.get(socket).isShutdown()) {
          ended.add(socket);
        }
      } else if (SocketState.of(path) != SocketState.LISTENING) {
        ended.add(socket);
      } else if (held.size() < MAX_CONNECTIONS) {
        // Between its bind and its listen, a socket looks like a dead one.
        ended.remove(socket);
        // Not a bare socket: a Go server that stops waits for each connection's HTTP/2 handshake.
        ManagedChannel channel = rpc.connect(path);
        held.put(socket, channel);
        var _ = channel.getState(/* requestConnection= */ true);
        channel.notifyWhenStateChanged(ConnectivityState.IDLE, () -> awaitEnd(channel));
      }
    }
    return removed || !before.containsAll(ended);
  }

  @Override
  public void close() {
    held.values().forEach(ManagedChannel::shutdownNow);
  }

  private void awaitEnd(ManagedChannel channel) {
    ConnectivityState state = channel.getState(/* requestConnection= */ false);
    if (state == ConnectivityState.CONNECTING || state == ConnectivityState.READY) {
      channel.notifyWhenStateChanged(state, () -> awaitEnd(channel));
    } else if (state != ConnectivityState.SHUTDOWN) {
      channel.shutdownNow();
      exited.run();
    }
  }
}
