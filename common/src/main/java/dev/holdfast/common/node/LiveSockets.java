package dev.holdfast.common.node;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.names.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Finds the sockets on which some Holdfast plugin listens. */
public final class LiveSockets {
  private LiveSockets() {}

  public static List<Path> in(Path pluginDir) throws IOException {
    return Directories.names(pluginDir).stream()
        .filter(SocketNames::isOurs)
        .map(pluginDir::resolve)
        .filter(socket -> SocketState.of(socket) == SocketState.LISTENING)
        .toList();
  }
}
