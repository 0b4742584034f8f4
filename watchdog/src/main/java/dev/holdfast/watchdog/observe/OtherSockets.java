package dev.holdfast.watchdog.observe;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.names.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Other plugins' sockets in the kubelet's directory. For the loop's thread. */
final class OtherSockets {
  private static final Logger LOG = LoggerFactory.getLogger(OtherSockets.class);

  private final Path pluginDir;
  private Map<String, KubeletView.Neighbour> known = Map.of();

  OtherSockets(Path pluginDir) {
    this.pluginDir = pluginDir;
  }

  /** Notes which are new, without connecting to any. */
  void look(Instant now) {
    Map<String, KubeletView.Neighbour> present = new LinkedHashMap<>();
    try {
      for (String name : Directories.names(pluginDir)) {
        Path socket = pluginDir.resolve(name);
        if (!name.equals(SocketNames.KUBELET)
            && !SocketNames.isOurs(name)
            && !Files.isRegularFile(socket)) {
          Directories.identity(socket)
              .ifPresent(identity ->
                  present.put(
                      name + identity,
                      known.getOrDefault(
                          name + identity, new KubeletView.Neighbour(name, identity, now))));
        }
      }
      known = present;
    } catch (IOException e) {
      LOG.debug("Cannot list {}: {}", pluginDir, Text.cause(e));
    }
  }

  /** It connects and never calls: a second ListAndWatch would steal another plugin's updates. */
  List<KubeletView.Neighbour> live() {
    return known.values().stream()
        .filter(neighbour ->
            SocketState.of(pluginDir.resolve(neighbour.name())) == SocketState.LISTENING)
        .toList();
  }
}
