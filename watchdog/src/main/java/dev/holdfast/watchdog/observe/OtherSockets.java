package dev.holdfast.watchdog.observe;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tracks other plugins' sockets in the kubelet's directory, and when each appeared. */
final class OtherSockets {
  private static final Logger LOG = LoggerFactory.getLogger(OtherSockets.class);

  private final Path pluginDir;
  private final Predicate<List<KubeletView.OtherSocket>> anyEnded;
  private List<KubeletView.OtherSocket> known = List.of();
  private Optional<Instant> lastExit = Optional.empty();

  /** {@code anyEnded} is as {@link PluginExits#watch}. */
  OtherSockets(Path pluginDir, Predicate<List<KubeletView.OtherSocket>> anyEnded) {
    this.anyEnded = anyEnded;
    this.pluginDir = pluginDir;
  }

  /** Lists the directory. */
  void refresh(Instant now) {
    List<KubeletView.OtherSocket> present = new ArrayList<>();
    try {
      for (String name : Directories.names(pluginDir)) {
        Path socket = pluginDir.resolve(name);
        if (SocketNames.isThirdParty(socket)) {
          Directories.identity(socket).ifPresent(id -> present.add(knownOrNew(name, id, now)));
        }
      }
      known = present;
      if (anyEnded.test(known)) {
        lastExit = Optional.of(now);
      }
    } catch (IOException e) {
      LOG.debug("Cannot list {}: {}", pluginDir, Text.cause(e));
    }
  }

  Optional<Instant> lastExit() {
    return lastExit;
  }

  /** Connects but never calls: a second ListAndWatch would steal another plugin's updates. */
  List<KubeletView.OtherSocket> live() {
    return known.stream()
        .filter(socket -> SocketState.of(pluginDir.resolve(socket.name())) == SocketState.LISTENING)
        .toList();
  }

  private KubeletView.OtherSocket knownOrNew(String name, String identity, Instant now) {
    return known.stream()
        .filter(socket -> socket.name().equals(name) && socket.identity().equals(identity))
        .findFirst()
        .orElse(new KubeletView.OtherSocket(name, identity, now));
  }
}
