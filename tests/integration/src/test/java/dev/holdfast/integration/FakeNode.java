package dev.holdfast.integration;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Http;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.Main;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Both programs as processes, with a fake kubelet, API server and host. */
final class FakeNode implements AutoCloseable {
  record Output(int status, String text) {}

  final Path root;
  final FakeKubelet kubelet;
  final FakeApiServer api;
  final FakeHost host;
  final Map<String, String> variables;
  final List<String> pluginArguments = new ArrayList<>();
  Process plugin;
  private Process watchdog;
  private final int port = Http.freePort();

  FakeNode(Path root, int vfs) {
    this.root = root;
    kubelet = new FakeKubelet(root);
    api = new FakeApiServer(root.resolve("account"));
    host = FakeHost.standard(root.resolve("host"), vfs);
    variables = NodeVariables.of(root, kubelet);
    variables.putAll(api.variables());
    variables.put("WATCHDOG_HTTP_PORT", Integer.toString(port));
    variables.put("WATCHDOG_POLL_INTERVAL", "300ms");
  }

  void writeConfig(String name, String text) throws IOException {
    AtomicFiles.replace(root.resolve("config").resolve(name), text, "rw-r--r--", false);
  }

  void start() throws IOException {
    launch();
    Wait.until("Ready", () -> get("/readyz").equals("ok\n"));
  }

  /** Starts both programs, and does not wait for them to serve. */
  void launch() throws IOException {
    kubelet.start();
    launchPrograms();
  }

  /** Ends the kubelet and both programs, and deletes what is under /run. */
  void halt() {
    kubelet.stop();
    endPrograms();
    Stream.of("devinfo", "cdi").map(root::resolve).forEach(Trees::delete);
  }

  void launchPrograms() throws IOException {
    plugin = launch("plugin");
    watchdog = launch("watchdog");
  }

  void endPrograms() {
    Unchecked.run(() -> {
      plugin.destroyForcibly().waitFor();
      watchdog.destroyForcibly().waitFor();
    });
  }

  String log(String program) throws IOException {
    return Files.readString(root.resolve(program + ".log"));
  }

  private Process launch(String program) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
                // Under nohup the signal would stay ignored, and the JVM leaves it so.
                "env",
                "--default-signal=HUP",
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-cp",
                System.getProperty("java.class.path"),
                "dev.holdfast." + program + ".Main")
            .redirectErrorStream(true)
            .redirectOutput(root.resolve(program + ".log").toFile());
    builder.command().addAll(program.equals("plugin") ? pluginArguments : List.of());
    builder.environment().putAll(variables);
    return builder.start();
  }

  /** Runs {@code holdfast-watchdog} with these arguments. */
  Output command(String... arguments) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(text, true, UTF_8);
    int status = Unchecked.get(() -> Main.run(List.of(arguments), variables, out, out));
    return new Output(status, text.toString(UTF_8));
  }

  String get(String path) throws IOException {
    return Http.get(port, path);
  }

  @Override
  public void close() {
    endPrograms();
    api.close();
    kubelet.close();
  }
}
