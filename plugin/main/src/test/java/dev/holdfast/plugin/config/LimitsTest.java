package dev.holdfast.plugin.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.RunningPlugin;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(30)
class LimitsTest {
  @TempDir Path node;

  static Stream<Arguments> excessive() {
    String laughs =
        "a0: &a0 x\n"
            + repeat(
                9,
                i -> "a" + (i + 1) + ": &a" + (i + 1) + " [" + ("*a" + i + ",").repeat(9) + "]\n");
    return Stream.of(
        Arguments.of("size.json", "1 MiB", " ".repeat(Limits.FILE_BYTES + 1)),
        Arguments.of("size.toml", "64 KiB", "a = [" + "1,".repeat(400_000) + "]"),
        Arguments.of("deep.json", "32 levels", "[".repeat(1_000_000)),
        Arguments.of("deep.yaml", "32 levels", "[".repeat(1_000_000)),
        Arguments.of("deep.toml", "32 levels", "a = " + "[".repeat(60_000)),
        Arguments.of("dotted.toml", "32 levels", "a.".repeat(30_000) + "a = 1"),
        Arguments.of("laughs.yaml", "50000 values", laughs),
        Arguments.of("aliases.yaml", "100 aliases", "a: &a x\nb: [" + "*a,".repeat(101) + "]"),
        Arguments.of("long.json", "50000 values", "[" + "1,".repeat(400_000) + "1]"),
        Arguments.of(
            "cpu.yaml",
            "128",
            "pools:\n" + repeat(10_000, i -> "  exclusive" + i + ": {cpus: 0-8191}\n")),
        Arguments.of(
            "generic.yaml", "128", "devices:\n" + repeat(129, i -> "- name: d" + i + "\n")),
        Arguments.of("args.yaml", "128", repeat(129, i -> "- '--device={name: d" + i + "}'\n")),
        Arguments.of(
            "map.yaml",
            "at most 100",
            "kind: ConfigMap\ndata:\n" + repeat(101, i -> "  f" + i + ": x\n")));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("excessive")
  void refusesWhatPassesALimit(String name, String limit, String text) {
    assertThat(Checked.text(new FakeHost(node), name, text).errors())
        .singleElement()
        .asString()
        .startsWith(name)
        .contains(limit);
  }

  @Test
  void thePoolLimitHoldsAcrossFiles(@TempDir Path config) throws IOException {
    Files.writeString(
        config.resolve("a.yaml"), "devices:\n" + repeat(128, i -> "- name: d" + i + "\n"));
    Files.writeString(config.resolve("b.yaml"), "devices: [{name: last}]");
    Checked checked = Checked.run(config, node);
    assertThat(checked.resources()).hasSize(128);
    assertThat(checked.errors()).singleElement().asString().contains("devic.es/last", "128 pools");
  }

  @Test
  void aNameOfMoreThan63CharactersIsRefused() {
    String config = "devices: [{name: " + "n".repeat(64) + "}]";
    assertThat(Checked.text(new FakeHost(node), "g.yaml", config).errors())
        .singleElement()
        .asString()
        .contains("up to 63");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theLongestLegalNameReachesTheKubelet() {
    FakeHost host = new FakeHost(node.resolve("host"));
    String domain = ("d".repeat(60) + ".").repeat(3) + "d".repeat(61);
    String name = "n".repeat(63);
    String device = "{name: " + name + ", groups: [{paths: [{path: /dev}]}]}";

    try (FakeKubelet kubelet = new FakeKubelet(node);
        RunningPlugin _ =
            new RunningPlugin(
                node,
                "a",
                kubelet,
                Map.of("HOLDFAST_CONFIG", host.path("/dev").toString()),
                "--domain",
                domain,
                "--device",
                device)) {
      kubelet.start();
      await().until(() -> kubelet.lists(domain + "/" + name) > 0);
      assertThat(kubelet.healthy(domain + "/" + name)).isEqualTo(1);
    }
  }

  private static String repeat(int times, IntFunction<String> line) {
    return IntStream.range(0, times).mapToObj(line).collect(Collectors.joining());
  }
}
