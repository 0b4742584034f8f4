package dev.holdfast.integration;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.settings.Environment;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Http;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.Main;
import dev.holdfast.watchdog.Settings;
import dev.holdfast.watchdog.Watchdog;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The watchdog and the plugin's process, with a fake kubelet, API server and host. */
final class FakeNode implements AutoCloseable {
  record Output(int status, String text) {}

  final Path root;
  final FakeKubelet kubelet;
  final FakeApiServer api;
  final FakeHost host;
  final Map<String, String> variables;
  Process plugin;
  private Watchdog watchdog;
  private Thread loop;

  FakeNode(Path root, int vfs) {
    this.root = root;
    kubelet = new FakeKubelet(root);
    api = new FakeApiServer(root.resolve("account"));
    host = FakeHost.standard(root.resolve("host"), vfs);
    variables = NodeVariables.of(root, kubelet);
    variables.putAll(api.variables());
    variables.put("WATCHDOG_POLL_INTERVAL", "300ms");
  }

  void writeConfig(String name, String text) throws IOException {
    AtomicFiles.replace(root.resolve("config").resolve(name), text, "rw-r--r--", false);
  }

  void start() throws IOException {
    kubelet.start();
    ProcessBuilder builder =
        new ProcessBuilder(
                // Under nohup the signal would stay ignored, and the JVM leaves it so.
                "env",
                "--default-signal=HUP",
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                "dev.holdfast.plugin.Main")
            .redirectErrorStream(true)
            .redirectOutput(root.resolve("plugin.log").toFile());
    builder.environment().putAll(variables);
    plugin = builder.start();
    watchdog = new Watchdog(Settings.from(new Environment(variables)), new MonotonicClock());
    loop = Thread.ofPlatform().start(() -> Unchecked.run(watchdog::run));
    Wait.until("Ready", () -> get("/readyz").equals("ok\n"));
  }

  /** Runs {@code holdfast-watchdog} with these arguments. */
  Output command(String... arguments) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(text, true, UTF_8);
    int status = Unchecked.get(() -> Main.run(List.of(arguments), variables, out, out));
    return new Output(status, text.toString(UTF_8));
  }

  String get(String path) throws IOException {
    return Http.get(watchdog.httpPort(), path);
  }

  @Override
  public void close() {
    Unchecked.run(() -> {
      plugin.destroyForcibly().waitFor();
      watchdog.stop();
      loop.join();
    });
    watchdog.close();
    api.close();
    kubelet.close();
  }
}
