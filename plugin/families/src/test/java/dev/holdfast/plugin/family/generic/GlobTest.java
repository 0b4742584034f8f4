package dev.holdfast.plugin.family.generic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.testkit.FakeHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GlobTest {
  @TempDir Path root;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "tty*|tty|true",
        "*|.hidden|true",
        "tty?|tty10|false",
        "?|\uD83D\uDE00|true",
        "[a-c]x|bx|true",
        "[^a-c]x|bx|false",
        "[!a]|b|false",
        "[!a]|!|true",
        "{a,b}|a|false",
        "\\*|*|true",
        "\\*|a|false",
        "[\\]\\-]|-|true",
        "[z-a]|m|false",
        "a**b|axb|true"
      })
  void followsGosRules(String pattern, String name, boolean matches) {
    assertThat(new NamePattern(pattern).matches(name)).isEqualTo(matches);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "dev/x", "/[", "/[]", "/[]a]", "/[^]", "/[a-]", "/[-a]", "/[a/b]", "/x\\"})
  void refusesABadPattern(String pattern) {
    assertThatThrownBy(() -> Glob.parse(pattern))
        .isExactlyInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void matchesComeInByteOrder() throws IOException {
    FakeHost host = new FakeHost(root);
    List.of("/dev/a/tty2", "/dev/a/tty10", "/dev/a-b/tty1", "/dev/a/x/tty3", "/dev/tty4")
        .forEach(host::node);
    assertThat(matches("/dev//./x/../*/tty*/"))
        .containsExactly("/dev/a-b/tty1", "/dev/a/tty10", "/dev/a/tty2");
  }

  @Test
  void neitherDotsNorLinksLeaveTheHostRoot() throws IOException {
    FakeHost host = new FakeHost(root);
    host.node("/dev/real/node");
    Files.createSymbolicLink(host.path("/dev/absolute"), Path.of("/dev/real"));
    Files.createSymbolicLink(host.path("/dev/up"), Path.of("../../../../../../dev/real"));
    Files.createSymbolicLink(host.path("/dev/ours"), Path.of("/dev/null"));
    Files.createSymbolicLink(host.path("/dev/loop"), Path.of("loop"));
    assertThat(matches("/../../dev/*/node"))
        .containsExactly("/dev/absolute/node", "/dev/real/node", "/dev/up/node");
    assertThat(matches("/dev/ours")).isEmpty();
    assertThat(matches("/dev/our?")).containsExactly("/dev/ours");
  }

  @Test
  void aSearchThroughLinkCyclesIsCutShort() throws IOException {
    for (int i = 0; i < 300; i++) {
      Files.createSymbolicLink(root.resolve("link" + i), Path.of("."));
    }
    assertThatThrownBy(() -> matches("/*/*/*/*/*/*")).hasMessageContaining("narrow it");
  }

  @Test
  @Timeout(10)
  void manyStarsTakeNoExponentialTime() {
    assertThat(new NamePattern("*a".repeat(100) + "b").matches("a".repeat(255))).isFalse();
  }

  @Test
  void agreesWithARegularExpressionBuiltFromTheSamePieces() {
    List<String> globs = List.of("a", "b", "*", "*", "?", "[ab]", "[^a]", "[b-c]", "\\*");
    List<String> regexes = List.of("a", "b", ".*", ".*", ".", "[ab]", "[^a]", "[b-c]", "\\*");
    Random random = new Random(3);
    for (int run = 0; run < 20_000; run++) {
      int[] pieces = random.ints(random.nextInt(6), 0, globs.size()).toArray();
      String glob = IntStream.of(pieces).mapToObj(globs::get).collect(Collectors.joining());
      String regex = IntStream.of(pieces).mapToObj(regexes::get).collect(Collectors.joining());
      String name = text(random, "aabc*", 7);
      assertThat(new NamePattern(glob).matches(name))
          .as("%s on %s", glob, name)
          .isEqualTo(name.matches(regex));
    }
  }

  @Test
  void anyPatternGivesExistingPathsOrAdvice() throws IOException {
    new FakeHost(root).node("/a/a");
    for (int seed = 0; seed < 5000; seed++) {
      String pattern = "/" + text(new Random(seed), "a/*?[]^-\\.", 10);
      try {
        assertThat(matches(pattern)).allMatch(path -> Files.exists(Path.of(root.toString(), path)));
      } catch (IllegalArgumentException e) {
        assertThat(e)
            .as(pattern)
            .isExactlyInstanceOf(IllegalArgumentException.class)
            .hasMessageContaining("; ");
      }
    }
  }

  private List<String> matches(String pattern) throws IOException {
    return Glob.parse(pattern).read(new HostFiles(root)).stream().map(Glob.Match::path).toList();
  }

  private static String text(Random random, String alphabet, int maxLength) {
    return random
        .ints(random.nextInt(maxLength), 0, alphabet.length())
        .mapToObj(i -> alphabet.substring(i, i + 1))
        .collect(Collectors.joining());
  }
}
