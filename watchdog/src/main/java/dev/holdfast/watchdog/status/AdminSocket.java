package dev.holdfast.watchdog.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connects the {@code status} and {@code forget} commands to the running watchdog. The request is
 * one line; the reply is a line with the exit status, and then the text to print. A Unix socket
 * keeps pod names off the pod network, and plain text keeps the command's JVM small.
 */
public final class AdminSocket implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AdminSocket.class);
  private static final int MAX_REQUEST = 1024;
  // Each status reads the kubelet's list of pods, which is large and rate-limited.
  static final int MAX_HANDLERS = 4;

  /** What the command prints, and its exit status. */
  public record Reply(int status, String text) {}

  /**
   * @param transfer for a client to send its request, and again to take the reply
   * @param queue for one of the handlers to become free
   * @param handler for the handler to answer
   */
  record Timeouts(Duration transfer, Duration queue, Duration handler) {
    static final Timeouts DEFAULT =
        new Timeouts(Duration.ofSeconds(5), Duration.ofSeconds(5), Duration.ofSeconds(20));

    /** Long enough for the watchdog to say why it has no answer. */
    Duration client() {
      return transfer.plus(queue).plus(handler);
    }
  }

  private final Path path;
  private final Function<String, Reply> handler;
  private final Runnable hookSeen;
  private final Timeouts timeouts;
  private final Semaphore handlers = new Semaphore(MAX_HANDLERS, true);
  private final ServerSocketChannel server;

  public AdminSocket(Path path, Function<String, Reply> handler, Runnable hookSeen)
      throws IOException {
    this(path, handler, hookSeen, Timeouts.DEFAULT);
  }

  AdminSocket(Path path, Function<String, Reply> handler, Runnable hookSeen, Timeouts timeouts)
      throws IOException {
    this.hookSeen = hookSeen;
    this.path = path;
    this.handler = handler;
    this.timeouts = timeouts;
    Files.createDirectories(requireNonNull(path.toAbsolutePath().getParent()));
    Files.deleteIfExists(path);
    server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(path));
    Thread.ofPlatform().name("admin").daemon().start(this::accept);
  }

  public static Path beside(Path controlSocket) {
    return controlSocket.resolveSibling("watchdog.sock");
  }

  public static Reply ask(Path path, String request) throws IOException {
    return ask(path, request, Timeouts.DEFAULT.client());
  }

  static Reply ask(Path path, String request, Duration timeout) throws IOException {
    return within(timeout, () -> exchange(path, request));
  }

  private static Reply exchange(Path path, String request) throws IOException {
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

  private void accept() {
    while (server.isOpen()) {
      try {
        SocketChannel client = server.accept();
        Thread.ofVirtual().name("admin-client").start(() -> serve(client));
      } catch (IOException e) {
        LOG.debug("Accepting on {} failed: {}", path, Text.cause(e));
      }
    }
  }

  private void serve(SocketChannel client) {
    try (client) {
      byte[] request =
          within(
              timeouts.transfer(), () -> Channels.newInputStream(client).readNBytes(MAX_REQUEST));
      // The postStart hook connects ten times a second, and asks for nothing.
      if (request.length == 0) {
        hookSeen.run();
        return;
      }
      Reply reply = answer(new String(request, UTF_8));
      InputStream text =
          new ByteArrayInputStream((reply.status() + "\n" + reply.text()).getBytes(UTF_8));
      within(timeouts.transfer(), () -> text.transferTo(Channels.newOutputStream(client)));
    } catch (IOException | InterruptedException e) {
      LOG.debug("A request on {} failed: {}", path, Text.cause(e));
    }
  }

  private Reply answer(String request) throws InterruptedException {
    if (!handlers.tryAcquire(timeouts.queue().toMillis(), TimeUnit.MILLISECONDS)) {
      return new Reply(1, "The watchdog is busy with other commands. Try again.");
    }
    try {
      return within(timeouts.handler(), () -> handler.apply(request));
    } catch (IOException e) {
      return new Reply(1, "The watchdog could not answer: " + Text.cause(e) + ".");
    } finally {
      handlers.release();
    }
  }

  /**
   * Unix socket channels have no timeout of their own. Work that is late is interrupted, which
   * closes a channel that it is blocked on.
   */
  private static <T> T within(Duration limit, Callable<T> work) throws IOException {
    FutureTask<T> task = new FutureTask<>(work);
    Thread.ofPlatform().name("admin-request").daemon().start(task);
    try {
      return task.get(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new IOException("timed out after " + Durations.format(limit));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw new IllegalStateException(e.getCause());
    } finally {
      task.cancel(true);
    }
  }
}
