package dev.holdfast.plugin.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.Checked;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Samples;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Any input gives a result or a located error, never a crash or a hang. */
@Timeout(120)
class MutatedFilesTest {
  private static final int RUNS = Repeats.of(200, 600);
  private static final String TOML =
      """
      domain = "a.b"
      [[devices]]
      name = "it"
      [[devices.groups]]
      count = 0x2
      usb = [{vendor = 0x1209, product = "000f", serial = 'x'}]
      [[devices.groups]]
      paths = [{path = "/dev/[a-z]*", optional = true, limit = 1_0}]
      """;
  private static final List<String> PIECES =
      List.of(
          "{",
          "}",
          "[",
          "]",
          ",",
          ":",
          ": ",
          "- ",
          "\"",
          "'",
          "\\",
          "\n",
          "\t",
          " ",
          "#",
          "=",
          ".",
          "*",
          "&a ",
          "*a",
          "<<: ",
          "? ",
          "!!",
          "|",
          "%",
          "---\n",
          "null",
          "-1",
          "0x",
          "1e999",
          "99999999999999999999",
          "\\u",
          "\\UFFFFFFFF",
          "\0",
          "\u00e9",
          "\uD83D\uDE00",
          "\u2028",
          "1979-05-27T99",
          "/..");

  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "peer-answers/rdma.config.json",
        "peer-answers/generic.config.yaml",
        "user-configs/pooler-64.configmap.yaml",
        "user-configs/generic-55.args.yaml",
        "generic.toml"
      })
  void aMutatedSampleGivesAResultOrALocatedError(String sample) {
    FakeHost host = FakeHost.standard(root, 0);
    String name = Path.of(sample).getFileName().toString();
    String original = name.endsWith(".toml") ? TOML : Samples.text(sample);
    Random random = new Random(name.hashCode());
    int rejected = 0;
    for (int run = 0; run < RUNS; run++) {
      String text = mutate(original, random);
      Checked checked;
      try {
        checked = Checked.text(host, name, text, "--node-label", "nodeType=controller");
      } catch (RuntimeException e) {
        throw new AssertionError("crashed on " + Json.compact(text), e);
      }
      assertThat(checked.errors()).as(text).allMatch(error -> error.startsWith(name));
      assertThat(checked.errors())
          .as(text)
          .filteredOn(error -> error.contains(": not valid "))
          .allMatch(error -> error.matches("(?s).*:\\d+:\\d+: .*"));
      assertThat(checked.status()).as(text).isEqualTo(checked.errors().isEmpty() ? 0 : 1);
      rejected += checked.status();
    }
    assertThat(rejected).as("both outcomes occur").isBetween(1, RUNS - 1);
  }

  private static String mutate(String original, Random random) {
    List<String> parts = new ArrayList<>(List.of(original.split("\\b|(?<=\\W)", -1)));
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      int at = random.nextInt(parts.size());
      String piece = PIECES.get(random.nextInt(PIECES.size()));
      switch (random.nextInt(8)) {
        case 0 -> parts.subList(at + 1, parts.size()).clear();
        case 1 -> parts.set(at, "");
        case 2 -> parts.set(at, parts.get(random.nextInt(parts.size())));
        case 3, 4, 5 -> parts.set(at, piece);
        default -> parts.add(at, piece);
      }
    }
    return String.join("", parts);
  }
}
