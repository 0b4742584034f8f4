package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Http;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.status.AdminSocket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The watchdog alone, in this process, on real sockets beside a fake kubelet and API server. */
final class GuardedNode implements AutoCloseable {
  final FakeKubelet kubelet;
  final FakeApiServer api;
  final Path registry;
  final Map<String, String> variables;
  private final InstantSource realTime = new MonotonicClock();
  private final int port = Http.freePort();
  private final List<AutoCloseable> plugins = new ArrayList<>();
  private volatile Duration skipped = Duration.ZERO;
  private Runnable stopWatchdog = () -> {};

  GuardedNode(Path root) throws IOException {
    kubelet = new FakeKubelet(root);
    api = new FakeApiServer(root.resolve("account"));
    registry = Files.createDirectories(root.resolve("plugins_registry"));
    variables = NodeVariables.of(root, kubelet);
    variables.putAll(api.variables());
    variables.put("WATCHDOG_PLUGIN", "other");
    variables.put("WATCHDOG_HTTP_PORT", Integer.toString(port));
    variables.put("WATCHDOG_POLL_INTERVAL", "200ms");
    kubelet.start();
  }

  /** A plugin that has registered four devices, which the Node shows. */
  @CanIgnoreReturnValue
  OtherPlugin plugin(String socket, String resource) {
    api.setAllocatable(resource, "4");
    OtherPlugin plugin = own(OtherPlugin.serving(kubelet.pluginDir().resolve(socket), resource, 4));
    Wait.until("its list", () -> kubelet.healthy(resource) == 4);
    return plugin;
  }

  @CanIgnoreReturnValue
  <T extends AutoCloseable> T own(T plugin) {
    plugins.add(plugin);
    return plugin;
  }

  /** Starts the watchdog, in place of one that runs, and waits for its first pass. */
  void start() throws IOException {
    stopWatchdog.run();
    Environment environment = new Environment(variables);
    Settings settings = Settings.from(environment);
    assertThat(environment.faults()).isEmpty();
    Watchdog watchdog = new Watchdog(settings, () -> realTime.instant().plus(skipped));
    Thread loop = Thread.ofPlatform().start(() -> Unchecked.run(watchdog::run));
    stopWatchdog =
        () -> {
          watchdog.stop();
          Unchecked.run(loop::join);
          watchdog.close();
        };
    Wait.until("a first pass", () -> metrics().contains("holdfast_api_server_up 1"));
  }

  /** Lets this much time pass at once, between two passes of the loop. */
  void skip(Duration duration) {
    status();
    skipped = skipped.plus(duration);
    status();
  }

  /** Lets time pass quickly until the event has come, and returns its message. */
  @CanIgnoreReturnValue
  String skipTo(String reason) {
    Wait.until(
        reason,
        () -> {
          skip(Duration.ofSeconds(4));
          return api.reasons().contains(reason);
        });
    return message(reason);
  }

  @CanIgnoreReturnValue
  String await(String reason) {
    Wait.until(reason, () -> api.reasons().contains(reason));
    return message(reason);
  }

  @CanIgnoreReturnValue
  String status() {
    Path control = Path.of(variables.get("HOLDFAST_CONTROL_SOCKET"));
    return Unchecked.get(() -> AdminSocket.ask(AdminSocket.beside(control), "status text")).text();
  }

  String metrics() throws IOException {
    return page("/metrics");
  }

  String page(String path) throws IOException {
    return Http.get(port, path);
  }

  List<String> links() throws IOException {
    return Directories.names(kubelet.pluginDir()).stream()
        .filter(name -> Files.isSymbolicLink(kubelet.pluginDir().resolve(name)))
        .toList();
  }

  List<String> deletions() {
    return api.requests().stream().filter(request -> request.startsWith("DELETE")).toList();
  }

  @Override
  public void close() {
    stopWatchdog.run();
    plugins.forEach(plugin -> Unchecked.run(plugin::close));
    api.close();
    kubelet.close();
  }

  private String message(String reason) {
    return api.events().stream()
        .filter(event -> event.get("reason").text().equals(reason))
        .toList()
        .getLast()
        .get("message")
        .text();
  }
}
