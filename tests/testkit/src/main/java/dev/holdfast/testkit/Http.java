package dev.holdfast.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.ServerSocket;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;

/** Requests to a watchdog's HTTP port on loopback. */
public final class Http {
  // The tests run in several JVMs at once, so each has a range of its own.
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(10_000 + (int) (ProcessHandle.current().pid() % 67) * 300);

  private Http() {}

  public static String get(int port, String path) throws IOException {
    try (InputStream in = URI.create("http://127.0.0.1:" + port + path).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  /** The port is below the ephemeral range, so no test's outgoing connection can take it. */
  public static int freePort() {
    try (ServerSocket socket = new ServerSocket(NEXT_PORT.getAndIncrement())) {
      return socket.getLocalPort();
    } catch (BindException e) {
      return freePort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
