package dev.holdfast.watchdog.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How {@code status} and {@code forget} reach the running watchdog: a line of request, then a line
 * with the exit status and the text to print. It is a Unix socket because pods' names are not for
 * the pod network, and it is plain so that the asking JVM stays small.
 */
public final class AdminSocket implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AdminSocket.class);
  private static final int MAX_REQUEST = 1024;

  /** What the command prints, and its exit status. */
  public record Reply(int status, String text) {}

  private final Path path;
  private final ServerSocketChannel server;

  public AdminSocket(Path path, Function<String, Reply> handler) throws IOException {
    this.path = path;
    Files.createDirectories(requireNonNull(path.toAbsolutePath().getParent()));
    Files.deleteIfExists(path);
    server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(path));
    Thread.ofPlatform().name("admin").daemon().start(() -> serve(handler));
  }

  public static Path beside(Path controlSocket) {
    return controlSocket.resolveSibling("watchdog.sock");
  }

  public static Reply ask(Path path, String request) throws IOException {
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(path))) {
      Channels.newOutputStream(channel).write(request.getBytes(UTF_8));
      channel.shutdownOutput();
      String[] reply =
          new String(Channels.newInputStream(channel).readAllBytes(), UTF_8).split("\n", 2);
      if (reply.length != 2) {
        throw new IOException("it hung up");
      }
      return new Reply(Integer.parseInt(reply[0]), reply[1]);
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    Files.deleteIfExists(path);
  }

  private void serve(Function<String, Reply> handler) {
    while (server.isOpen()) {
      try (SocketChannel client = server.accept()) {
        Reply reply =
            handler.apply(
                new String(Channels.newInputStream(client).readNBytes(MAX_REQUEST), UTF_8));
        Channels.newOutputStream(client)
            .write((reply.status() + "\n" + reply.text()).getBytes(UTF_8));
      } catch (IOException e) {
        LOG.debug("A request on {} failed: {}", path, Text.cause(e));
      }
    }
  }
}
