package dev.holdfast.common.node;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.rpc.SocketState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;

/** File names in the kubelet's device-plugin directory. */
public final class SocketNames {
  public static final String KUBELET = "kubelet.sock";

  /** A subdirectory for the sockets that wait for a kubelet. */
  public static final String SPARE_DIRECTORY = ".holdfast-spare";

  private static final Pattern OURS = Pattern.compile("holdfast-[0-9a-f]{8}-[0-9]+\\.sock");
  // With its dot, a link wakes nobody who watches the directory for a new plugin.
  private static final String LINK = ".holdfast-link-";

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

  /** A link through which another vendor's socket is registered. */
  public static String link(long unique) {
    return LINK + HexFormat.of().toHexDigits(unique);
  }

  public static boolean isLink(String fileName) {
    return fileName.startsWith(LINK);
  }

  /** Whether this may be a socket of another vendor's plugin. */
  public static boolean isThirdParty(Path file) {
    String name = String.valueOf(file.getFileName());
    return !name.equals(KUBELET)
        && !isOurs(name)
        && !isLink(name)
        && !Files.isDirectory(file)
        && !Files.isRegularFile(file);
  }

  public static boolean isOurs(String fileName) {
    return OURS.matcher(fileName).matches();
  }
}
