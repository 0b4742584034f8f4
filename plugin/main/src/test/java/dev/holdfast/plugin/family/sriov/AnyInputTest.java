package dev.holdfast.plugin.family.sriov;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.plugin.syntax.Value;
import dev.holdfast.testkit.ManualClock;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Seeded, so that a failure can be repeated. */
class AnyInputTest {
  private static final List<String> KEYS =
      List.of(
          "resourceName",
          "resourcePrefix",
          "deviceType",
          "selectors",
          "additionalInfo",
          "excludeTopology",
          "linkHealth",
          "vendors",
          "pfNames",
          "rootDevices",
          "pciAddresses",
          "pKeys",
          "auxTypes",
          "isRdma",
          "vdpaType",
          "linkTypes",
          "needVhostNet",
          "sriovMode",
          "*",
          "");
  private static final List<String> SCALARS =
      List.of(
          "null",
          "true",
          "7",
          "1e9",
          "\"\"",
          "\"a\"",
          "\"sf\"",
          "\"auxNetDevice\"",
          "\"accelerator\"",
          "\"0x1\"",
          "\"#\"",
          "\"p0#1-99999999999999\"",
          "\"3b:00.0#0,2-3\"",
          "\"\\ud800\\n\"",
          "\"-\"");

  @Test
  void rangesHoldExactlyTheNumbersWritten() {
    Random random = new Random(1);
    for (int attempt = 0; attempt < 500; attempt++) {
      BitSet expected = new BitSet();
      StringJoiner text = new StringJoiner(",");
      for (int items = 1 + random.nextInt(5); items > 0; items--) {
        int first = random.nextInt(60);
        int last = first + random.nextInt(6);
        expected.set(first, last + 1);
        text.add(first == last ? Integer.toString(first) : first + "-" + last);
      }
      PortChoice ranges = parse(text.toString(), new Problems()).orElseThrow();
      assertThat(IntStream.range(-1, 70).filter(i -> ranges.includes(OptionalInt.of(i))).toArray())
          .as("%s", text)
          .isEqualTo(expected.stream().toArray());
    }
  }

  @Test
  void anyRangeTextGivesRangesOrOneLocatedError() {
    Random random = new Random(2);
    String alphabet = "0123456789999--,,# +x\n";
    for (int attempt = 0; attempt < 5000; attempt++) {
      String text =
          random
              .ints(random.nextInt(24), 0, alphabet.length())
              .mapToObj(i -> alphabet.substring(i, i + 1))
              .collect(Collectors.joining());
      Problems problems = new Problems();
      Optional<PortChoice> ranges = parse(text, problems);
      assertThat(problems.all())
          .as(text)
          .hasSize(ranges.isPresent() ? 0 : 1)
          .allMatch(problem -> problem.message().startsWith("c.json:3:9: "));
    }
  }

  @Test
  void anyPoolIsEitherReadOrRejectedWithALocatedError() throws SyntaxException {
    Random random = new Random(3);
    SriovFamily family =
        new SriovFamily(
            FamilyOptions.DEFAULTS, new DdpTool("", new ManualClock(), DdpTool.TIMEOUT));
    int read = 0;
    for (int attempt = 0; attempt < 3000; attempt++) {
      String text =
          "{\"resourceList\":[{\"resourceName\":\"p\",\"selectors\":{"
              + members(random, 2)
              + "}"
              + (random.nextBoolean() ? "" : "," + member(random, 3))
              + "}]}";
      Problems problems = new Problems();
      FileDefinition file =
          family.read("c.json", Field.root(Syntax.parse("c.json", text).getFirst(), problems));
      assertThat(file.pools())
          .as(text)
          .hasSize(problems.hasErrors() ? 0 : 1)
          .allMatch(pool -> !pool.fingerprint().isEmpty());
      assertThat(problems.all())
          .as(text)
          .allMatch(problem -> problem.location().line() > 0 && problem.location().column() > 0);
      read += file.pools().size();
    }
    assertThat(read).isBetween(300, 2700);
  }

  private static String members(Random random, int depth) {
    return IntStream.range(0, random.nextInt(3))
        .mapToObj(_ -> member(random, depth))
        .collect(Collectors.joining(","));
  }

  private static String member(Random random, int depth) {
    return "\"" + KEYS.get(random.nextInt(KEYS.size())) + "\":" + value(random, depth);
  }

  private static String value(Random random, int depth) {
    return switch (depth == 0 ? 0 : random.nextInt(4)) {
      case 0 -> SCALARS.get(random.nextInt(SCALARS.size()));
      case 1 -> "{" + members(random, depth - 1) + "}";
      case 2 -> "[" + value(random, 0) + "," + value(random, 0) + "]";
      default -> "[" + value(random, depth - 1) + "]";
    };
  }

  private static Optional<PortChoice> parse(String ranges, Problems problems) {
    return PortChoice.parse("p0#" + ranges, field(problems), port -> port);
  }

  private static Field field(Problems problems) {
    return new Field(
        "pfNames[0]",
        new Value.Scalar(Value.Kind.TEXT, "", new Location("c.json", 3, 9)),
        problems);
  }
}
