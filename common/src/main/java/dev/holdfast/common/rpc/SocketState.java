package dev.holdfast.common.rpc;

import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Whether something listens on a Unix socket. */
public enum SocketState {
  LISTENING,
  /** The file is there, and its process is gone. */
  DEAD,
  MISSING,
  DENIED;

  /** Connects and hangs up without sending a byte. It never waits for the listener. */
  public static SocketState of(Path socket) {
    if (Files.notExists(socket)) {
      return MISSING;
    }
    try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      channel.configureBlocking(false);
      channel.connect(UnixDomainSocketAddress.of(socket));
      return LISTENING;
    } catch (IOException e) {
      if (isDenial(e)) {
        return DENIED;
      }
      // A full backlog still has a process behind it.
      return Text.cause(e).contains("temporarily unavailable") ? LISTENING : DEAD;
    }
  }

  /** The JDK and Netty report errno only as text. */
  public static boolean isDenial(Throwable failure) {
    String cause = Text.cause(failure);
    return cause.contains("Permission denied")
        || cause.contains("Operation not permitted")
        || cause.contains("Read-only file system");
  }

  /** The message for a denied operation, with the path and the fix. */
  public static String denial(String operation, Path path) {
    return "permission denied to "
        + operation
        + " "
        + path
        + "; run the container as UID 0 with the SELinux type spc_t, and check that root owns the"
        + " path and that its mount is writable";
  }
}
