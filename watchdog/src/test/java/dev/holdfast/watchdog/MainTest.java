package dev.holdfast.watchdog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.settings.Environment;
import dev.holdfast.common.settings.NodePaths;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.watchdog.diagnose.Policy;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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
                true, false, Duration.ofSeconds(35), Duration.ZERO, Duration.ofSeconds(10), 3));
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
                Path.of("/var/lib/holdfast")));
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
  void answersOnTheCommandLine(String arguments, int status, String text, @TempDir Path folder) {
    assertThat(
            run(
                Map.of("HOLDFAST_CONTROL_SOCKET", folder.resolve("c.sock").toString()),
                arguments.split(" ", -1)))
        .isEqualTo(status);
    assertThat(output.toString(UTF_8)).contains(text);
  }

  private int run(Map<String, String> variables, String... arguments) {
    PrintStream out = new PrintStream(output, true, UTF_8);
    return Unchecked.get(() -> Main.run(List.of(arguments), variables, out, out));
  }
}
