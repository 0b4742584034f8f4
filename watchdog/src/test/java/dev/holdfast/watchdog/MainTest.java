package dev.holdfast.watchdog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.status.AdminSocket;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();

  @Test
  void theDefaultsAreTheDocumentedOnes() {
    Settings settings = Settings.from(new Environment(Map.of()));
    assertThat(settings.policy())
        .isEqualTo(
            new Policy(
                true,
                Duration.ofSeconds(35),
                Duration.ZERO,
                Duration.ofSeconds(10),
                3,
                new Policy.ThirdParty(
                    Duration.ofMinutes(5), Duration.ofMinutes(2), Map.of(), Optional.empty())));
    assertThat(settings.pollInterval()).isEqualTo(Duration.ofSeconds(5));
    assertThat(settings.restartBudget()).isEqualTo(3);
    assertThat(settings.nodeCondition()).isFalse();
    assertThat(settings.podResourcesSocket())
        .hasToString("/var/lib/kubelet/pod-resources/kubelet.sock");
    assertThat(settings.paths())
        .isEqualTo(
            new NodePaths(
                Path.of("/host"),
                Path.of("/var/lib/kubelet/device-plugins"),
                Path.of("/run/holdfast/control.sock"),
                Path.of("/var/lib/holdfast"),
                Optional.empty()));
  }

  @Test
  void everyBadSettingIsNamedBeforeAnythingStarts() {
    assertThat(
            run(
                Map.of(
                    "WATCHDOG_MODE",
                    "fix",
                    "WATCHDOG_POLL_INTERVAL",
                    "0s",
                    "WATCHDOG_EXPECT",
                    "8",
                    "WATCHDOG_DELETE_POD_SELECTOR",
                    "a=b")))
        .isEqualTo(2);
    assertThat(output.toString(UTF_8))
        .contains(
            "WATCHDOG_MODE is \"fix\": use one of repair, observe",
            "WATCHDOG_POLL_INTERVAL is \"0s\"",
            "WATCHDOG_EXPECT is \"8\"",
            "WATCHDOG_DELETE_POD_NAMESPACE")
        .doesNotContain("Exception");
  }

  @ParameterizedTest
  @CsvSource({
    "--help, 0, Usage:",
    "--version, 0, holdfast-watchdog 0.",
    "stat, 2, cannot use the arguments",
    "status --output xml, 2, Usage:",
    "status, 1, no watchdog answers"
  })
  void answersOnTheCommandLine(String arguments, int status, String text, @TempDir Path directory) {
    assertThat(
            run(
                Map.of("HOLDFAST_CONTROL_SOCKET", directory.resolve("c.sock").toString()),
                arguments.split(" ", -1)))
        .isEqualTo(status);
    assertThat(output.toString(UTF_8)).contains(text);
  }

  @ParameterizedTest
  @CsvSource({
    "status, status text",
    "status|-o|json, status json",
    "status|-o=json, status json",
    "status|--output|text, status text",
    "status|--output=json, status json",
    "forget, 'forget '",
    "forget|rdma/a, forget rdma/a",
    "forget rdma/a,",
    "forget|,",
    "forget|rdma/a|rdma/b,",
    "forget|--all,",
    "status -o json,",
    "status|-output|json,",
    "status|-o|json|-o|text,",
    "status|--output=,",
    "status|json,",
    "forget|-o|json,",
    "forget|--,",
    "-version,",
    "status|-o json,",
    "remove a/b,"
  })
  void onlyWellFormedArgumentsReachTheWatchdog(
      String arguments, @Nullable String request, @TempDir Path directory) throws IOException {
    Path control = directory.resolve("c.sock");
    List<String> requests = new CopyOnWriteArrayList<>();
    try (AdminSocket _ =
        new AdminSocket(
            AdminSocket.beside(control),
            asked -> {
              requests.add(asked);
              return new AdminSocket.Reply(0, "done");
            },
            () -> {})) {
      assertThat(
              run(
                  Map.of("HOLDFAST_CONTROL_SOCKET", control.toString()),
                  arguments.split("\\|", -1)))
          .isEqualTo(request == null ? 2 : 0);
    }
    assertThat(requests).isEqualTo(request == null ? List.of() : List.of(request));
  }

  @ParameterizedTest
  @CsvSource({"'', holdfast, holdfast", "'', other, holdfast-watchdog", "ns/a.b, other, ns/a.b"})
  void theIdentityIsTheReleaseOrFollowsTheMode(String release, String plugin, String identity) {
    Environment environment =
        new Environment(Map.of("HOLDFAST_RELEASE", release, "WATCHDOG_PLUGIN", plugin));
    assertThat(Settings.from(environment).identity()).isEqualTo(identity);
    assertThat(environment.faults()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"holdfast", "a/b/c", "a/b] c", "/b"})
  void aMalformedReleaseIsRefused(String release) {
    Environment environment = new Environment(Map.of("HOLDFAST_RELEASE", release));
    assertThat(Settings.from(environment).paths().installation()).isEmpty();
    assertThat(environment.faults()).singleElement().asString().startsWith("HOLDFAST_RELEASE is");
  }

  private int run(Map<String, String> variables, String... arguments) {
    PrintStream out = new PrintStream(output, true, UTF_8);
    return Unchecked.get(() -> Main.run(List.of(arguments), variables, out, out));
  }
}
