package dev.holdfast.common.node;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.rpc.SocketState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** File names in the kubelet's device-plugin directory. */
public final class SocketNames {
  public static final String KUBELET = "kubelet.sock";
  private static final Pattern OURS = Pattern.compile("holdfast-[0-9a-f]{8}-[0-9]+\\.sock");

  private SocketNames() {}

  /** Leaves the resource's name out: a socket's whole path may have only 107 bytes. */
  public static String ours(String instance, long serial) {
    return "holdfast-" + instance + "-" + serial + ".sock";
  }

  /** The sockets on which some Holdfast plugin listens. */
  public static List<Path> live(Path pluginDir) throws IOException {
    return Directories.names(pluginDir).stream()
        .filter(SocketNames::isOurs)
        .map(pluginDir::resolve)
        .filter(socket -> SocketState.of(socket) == SocketState.LISTENING)
        .toList();
  }

  public static boolean isOurs(String fileName) {
    return OURS.matcher(fileName).matches();
  }
}
