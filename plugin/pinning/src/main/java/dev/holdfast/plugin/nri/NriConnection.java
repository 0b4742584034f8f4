package dev.holdfast.plugin.nri;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One registered connection to the runtime, served by a thread of its own. */
public final class NriConnection implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NriConnection.class);
  // The runtime allows the registration 5 s, and each call 2 s.
  private static final Duration DEADLINE = Duration.ofSeconds(15);

  private final SocketChannel socket;

  private NriConnection(SocketChannel socket) {
    this.socket = socket;
  }

  /** Returns once Synchronize is answered. {@code lost} is run if the connection ends by itself. */
  public static NriConnection open(Path path, NriPlugin.Handler handler, Runnable lost)
      throws IOException, InterruptedException {
    NriConnection connection = new NriConnection(SocketChannel.open(StandardProtocolFamily.UNIX));
    CompletableFuture<NriConnection> registered = new CompletableFuture<>();
    Thread.ofPlatform()
        .name("nri")
        .daemon()
        .start(() -> connection.run(path, handler, registered, lost));
    try {
      return registered.get(DEADLINE.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw new IOException(
          e.getCause() instanceof EOFException
              ? "the runtime closed the connection"
              : Text.cause(e));
    } catch (TimeoutException e) {
      connection.close();
      throw new IOException("the runtime has not answered for " + Durations.format(DEADLINE));
    } catch (InterruptedException e) {
      connection.close();
      throw e;
    }
  }

  public boolean isOpen() {
    return socket.isOpen();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      LOG.debug("Closing failed: {}", Text.cause(e));
    }
  }

  private void run(
      Path path,
      NriPlugin.Handler handler,
      CompletableFuture<NriConnection> registered,
      Runnable lost) {
    try {
      socket.connect(UnixDomainSocketAddress.of(path));
      NriPlugin plugin =
          new NriPlugin(Channels.newInputStream(socket), Channels.newOutputStream(socket), handler);
      plugin.register();
      registered.complete(this);
      plugin.serve();
    } catch (IOException e) {
      boolean wasOpen = isOpen();
      close();
      if (!registered.completeExceptionally(e) && wasOpen) {
        LOG.debug("The connection has ended: {}", Text.cause(e));
        lost.run();
      }
    }
  }
}
