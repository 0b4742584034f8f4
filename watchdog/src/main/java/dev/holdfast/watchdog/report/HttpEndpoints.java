package dev.holdfast.watchdog.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Probes and metrics for both containers. An exec probe would start a third JVM. */
public final class HttpEndpoints implements AutoCloseable {
  private static final int THREADS = 4;

  private final HttpServer server;
  private final ThreadPoolExecutor workers =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          1,
          TimeUnit.MINUTES,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().name("http").daemon().factory());
  private final Board board;

  public HttpEndpoints(int port, Board board) throws IOException {
    this.board = board;
    // A client that stalls must not keep a worker from the kubelet's probes.
    System.setProperty("sun.net.httpserver.maxReqTime", "2");
    System.setProperty("sun.net.httpserver.maxRspTime", "10");
    System.setProperty("sun.net.httpserver.timerMillis", "2000");
    System.setProperty("jdk.httpserver.maxConnections", "64");
    server = HttpServer.create(new InetSocketAddress(port), 0);
    server.createContext("/", this::answer);
    server.setExecutor(workers);
    server.start();
  }

  public int port() {
    return server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
    workers.shutdownNow();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      switch (exchange.getRequestURI().getPath()) {
        case "/healthz" -> probe(exchange, board.isAlive(), "the watchdog's loop has stopped");
        case "/readyz" ->
            probe(
                exchange,
                board.isReady(),
                "the plugin has not served its resources yet; see holdfast-watchdog status");
        case "/metrics" -> reply(exchange, 200, Metrics.render(board));
        default -> reply(exchange, 404, "there are /healthz, /readyz and /metrics\n");
      }
    }
  }

  private static void probe(HttpExchange exchange, boolean passes, String otherwise)
      throws IOException {
    reply(exchange, passes ? 200 : 503, (passes ? "ok" : otherwise) + "\n");
  }

  private static void reply(HttpExchange exchange, int code, String text) throws IOException {
    byte[] body = exchange.getRequestMethod().equals("HEAD") ? new byte[0] : text.getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    exchange.sendResponseHeaders(code, body.length == 0 ? -1 : body.length);
    exchange.getResponseBody().write(body);
  }
}
