package dev.holdfast.e2e.quick;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.names.SocketNames;
import dev.holdfast.common.settings.Environment;
import dev.holdfast.common.time.SteadyClock;
import dev.holdfast.e2e.Training;
import dev.holdfast.e2e.lab.Shell;
import dev.holdfast.e2e.lab.Wait;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.StandInHost;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.watchdog.Main;
import dev.holdfast.watchdog.Settings;
import dev.holdfast.watchdog.Watchdog;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * The watchdog with the plugin as a real process, on real sockets, against a fake kubelet and API
 * server.
 */
@EnabledOnOs(OS.LINUX)
class BothProcessesTest {
  private static final String A = "rdma/a";

  @TempDir Path node;
  private FakeKubelet kubelet;
  private FakeApiServer api;
  private Map<String, String> variables;
  private Process plugin;
  private Watchdog watchdog;
  private Thread loop;

  @BeforeEach
  void start() throws IOException {
    kubelet = new FakeKubelet(node);
    api = new FakeApiServer(node.resolve("account"));
    api.setAllocatable(A, "4");
    StandInHost.standard(node.resolve("host"), 0);
    AtomicFiles.replace(
        node.resolve("config/rdma.json"),
        RdmaConfigs.file(RdmaConfigs.pool("a", 4, "ens24np0")),
        "rw-r--r--",
        false);
    variables = NodeVariables.of(node, kubelet);
    variables.putAll(api.variables());
    variables.putAll(
        Map.of(
            "WATCHDOG_POLL_INTERVAL",
            "300ms",
            "WATCHDOG_FROZEN_AFTER",
            "4s",
            "WATCHDOG_REREGISTER_LIMIT",
            "1"));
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
            .redirectOutput(node.resolve("plugin.log").toFile());
    builder.environment().putAll(variables);
    plugin = builder.start();
    watchdog = new Watchdog(Settings.from(new Environment(variables)), new SteadyClock());
    loop = Thread.ofPlatform().start(() -> Unchecked.run(watchdog::run));
    Wait.until("Ready", () -> get("/readyz").equals("ok\n") && status().contains("All is well"));
  }

  @AfterEach
  void stop() throws InterruptedException {
    plugin.destroyForcibly().waitFor();
    watchdog.stop();
    loop.join();
    watchdog.close();
    api.close();
    kubelet.close();
  }

  @Test
  void aDisplacementIsRepairedReportedAndCounted() throws IOException {
    OtherPlugin.serving(kubelet.pluginDir().resolve("other.sock"), A, 1).close();
    Wait.until("the events", () -> api.reasons().contains("ResourceRestored"));
    assertThat(api.reasons()).containsExactly("ResourceLost", "Reregistered", "ResourceRestored");
    assertThat(kubelet.serves(A, 4)).isTrue();
    kubelet.hold("trainer", A, "2");
    assertThat(status())
        .contains("displaced: reregister, restored after", "default/trainer (main)  2");
    assertThat(get("/metrics"))
        .contains(
            "holdfast_repairs_total{cause=\"displaced\",action=\"reregister\",outcome=\"restored\"}"
                + " 1\n",
            "holdfast_recovery_duration_seconds_count 1\n",
            "holdfast_allocations_total{resource=\"rdma/a\"} 1\n",
            "holdfast_resource_devices{resource=\"rdma/a\",view=\"kubelet\"} 4\n",
            "holdfast_restart_budget_remaining 3\n");
  }

  @Test
  void aRivalIsWaitedOut() {
    try (OtherPlugin _ = OtherPlugin.serving(kubelet.pluginDir().resolve("other.sock"), A, 1)) {
      Wait.until("the alert", () -> api.reasons().contains("ResourceContested"));
      assertThat(kubelet.registrations(A)).hasSize(2);
    }
    Wait.until("the repair", () -> kubelet.serves(A, 4));
  }

  @Test
  void aFrozenPluginIsKilled() throws InterruptedException {
    Shell.must("sh", "-c", "kill -STOP " + plugin.pid());
    assertThat(plugin.waitFor()).isEqualTo(128 + 9);
    Wait.until("the event", () -> api.reasons().contains("PluginRestarted"));
  }

  @Test
  void whenRegisteringDoesNotHelpThePluginIsAskedToExit() throws InterruptedException {
    kubelet.setDeaf(true);
    kubelet.cutStream(A);
    assertThat(plugin.waitFor()).isZero();
    assertThat(node.resolve("plugin.log")).content().contains("Exiting at the watchdog's request");
    assertThat(node.resolve("state/budget.json")).content().containsPattern("\\[\\d+]");
  }

  @Test
  void noOutageFailsAProbeAndAnUnknownCountHasNoSample() throws IOException {
    kubelet.stop();
    api.setDown(true);
    Wait.until(
        "status",
        () ->
            status().contains("the kubelet does not listen")
                && status().contains("the API server cannot be reached"));
    assertThat(get("/readyz") + get("/healthz")).isEqualTo("ok\nok\n");
    assertThat(get("/metrics"))
        .contains("holdfast_kubelet_up 0", "holdfast_api_server_up 0")
        .doesNotContain("view=\"kubelet\"", "view=\"node\"");
  }

  @Test
  void sighupReloadsAndSigtermLeavesNoSocket() throws Exception {
    // Its time and size stay the same, so only the signal can reveal this change.
    Path file = node.resolve("config/rdma.json");
    Shell.must("sh", "-c", "kill -STOP " + plugin.pid());
    FileTime time = Files.getLastModifiedTime(file);
    Files.setLastModifiedTime(
        Files.writeString(file, Files.readString(file).replace(":4", ":6")), time);
    Shell.must("sh", "-c", "kill -CONT $0; kill -HUP $0", Long.toString(plugin.pid()));
    Wait.until(
        "the new list", () -> kubelet.serves(A, 6) && api.reasons().contains("ConfigApplied"));
    plugin.destroy();
    assertThat(plugin.waitFor()).isZero();
    assertThat(kubelet.sockets()).containsExactly(SocketNames.KUBELET);
  }

  private String status() {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(text, true, UTF_8);
    int status = Unchecked.get(() -> Main.run(List.of("status"), variables, out, out));
    assertThat(status == 0).isEqualTo(text.toString(UTF_8).contains("All is well"));
    return text.toString(UTF_8);
  }

  private String get(String path) throws IOException {
    return Training.get(watchdog.httpPort(), path);
  }
}
