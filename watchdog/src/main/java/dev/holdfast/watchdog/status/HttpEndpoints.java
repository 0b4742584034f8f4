package dev.holdfast.watchdog.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;

/**
 * Serves the probes, metrics and status of both containers. An exec probe would start a third JVM.
 */
public final class HttpEndpoints implements AutoCloseable {
  // Each request in progress holds buffers on a small heap.
  private static final int MAX_REQUESTS = 128;
  private static final int BACKLOG = 1024;

  private final HttpServer server;
  private final StatusStore store;
  private volatile Runnable beforeStatus = () -> {};

  /** Call this first: the JDK reads its limits from system properties, at its first server. */
  public static void setJvmWideLimits() {
    System.setProperty("sun.net.httpserver.maxReqTime", "2");
    System.setProperty("sun.net.httpserver.maxRspTime", "10");
    System.setProperty("sun.net.httpserver.timerMillis", "2000");
    System.setProperty("sun.net.httpserver.maxReqHeaderSize", "32768");
    // Further keep-alive connections are closed after their reply.
    System.setProperty("sun.net.httpserver.maxIdleConnections", "32");
    // This refuses probes too, so it is only as low as the heap requires. A connection that
    // has sent nothing holds no thread and no buffer.
    System.setProperty("jdk.httpserver.maxConnections", "10000");
  }

  public HttpEndpoints(int port, StatusStore store) throws IOException {
    this.store = store;
    server = HttpServer.create(new InetSocketAddress(port), BACKLOG);
    server.createContext("/", this::answer);
    server.setExecutor(new RequestThreads(MAX_REQUESTS));
    server.start();
  }

  /** The port opens before the parts that {@code refresh} needs are there. */
  public void beforeEachStatus(Runnable refresh) {
    beforeStatus = refresh;
  }

  public int port() {
    return server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      switch (exchange.getRequestURI().getPath()) {
        case "/healthz" -> {
          probe(exchange, store.isAlive(), "the watchdog's loop has stopped");
          store.probes().arrived();
        }
        case "/readyz" ->
            probe(
                exchange,
                store.isReady(),
                "the plugin has not served its resources yet; see holdfast-watchdog status");
        case "/metrics" -> metrics(exchange);
        case "/status" -> status(exchange);
        default -> reply(exchange, 404, "there are /healthz, /readyz, /metrics and /status\n");
      }
    }
  }

  /**
   * Fails until the loop's first pass. A page without the stored alarms would make Prometheus
   * resolve their alerts.
   */
  private void metrics(HttpExchange exchange) throws IOException {
    Optional<NodeStatus> status = store.latest();
    reply(
        exchange,
        status.isPresent() ? 200 : 503,
        status
            .map(latest -> Metrics.render(latest, store.totals()))
            .orElse("the watchdog has not taken its first look yet\n"));
  }

  private void status(HttpExchange exchange) throws IOException {
    beforeStatus.run();
    // The last status of a loop that has stopped could say that all is well.
    Optional<NodeStatus> status = store.latest().filter(_ -> store.isAlive());
    if (status.isEmpty()) {
      reply(exchange, 503, "the watchdog's loop has not run lately\n");
      return;
    }
    String query = Objects.requireNonNullElse(exchange.getRequestURI().getQuery(), "output=text");
    Optional<String> page =
        HttpStatus.render(query.replaceFirst("^output=", ""), status.get(), store);
    reply(
        exchange, page.isPresent() ? 200 : 400, page.orElse("use output=text, json or summary\n"));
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
