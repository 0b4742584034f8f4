package dev.holdfast.plugin.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.testkit.RdmaConfigs;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Past a limit of the node, the last good config serves. */
class NodeLimitsTest {
  private InventoryFixture fixture;

  @BeforeEach
  void create(@TempDir Path root) {
    fixture = new InventoryFixture(root);
  }

  @AfterEach
  void close() {
    fixture.close();
  }

  @Test
  void oneDeviceTooManyKeepsTheLastGoodPoolsAlsoAfterARestart() {
    fixture.write("p.json", file("p", 200_000));
    fixture.write("q.json", file("q", Limits.DEVICES - 200_000));
    fixture.start();
    assertThat(errors()).isEmpty();

    fixture.write("a.json", file("a", 1));
    fixture.settle();

    for (int run = 0; run < 2; run++) {
      assertThat(sizes()).containsExactly(200_000, 100_000);
      assertThat(errors())
          .isNotEmpty()
          .allMatch(error -> error.contains("more than 300000 devices; lower rdmaHcaMax"));
      fixture.inventory.config().confirmLoss("");
      fixture.scan();
      assertThat(sizes()).containsExactly(200_000, 100_000);
      fixture.start();
    }
    fixture.write("q.json", file("q", 5));
    fixture.settle();
    assertThat(sizes()).containsExactly(1, 200_000, 5);
    assertThat(errors()).isEmpty();
  }

  @Test
  void withNoLastGoodConfigThePoolsFromTheLimitOnAreRefused() {
    fixture.write("a.yaml", generic("aa", Limits.LISTED_DEVICES, "/dev/vfio/vfio"));
    fixture.write("b.yaml", generic("bb", 1, "/dev/vfio/vfio"));
    fixture.start();

    assertThat(sizes()).containsExactly(Limits.LISTED_DEVICES, 0);
    assertThat(errors())
        .singleElement()
        .asString()
        .contains("b.yaml:1:", "more than 25000 generic");
  }

  @Test
  void theHostPathsOfAllPoolsCountTogether() {
    IntStream.range(0, 130).forEach(i -> fixture.host.node("/dev/many/" + i));
    String paths = "{path: '/dev/many/*'},".repeat(100);
    for (String name : List.of("aa", "bb")) {
      fixture.write(
          name + ".yaml", "devices: [{name: %s, groups: [{paths: [%s]}]}]".formatted(name, paths));
    }
    fixture.start();

    assertThat(sizes()).containsExactly(130, 0);
    assertThat(errors()).singleElement().asString().contains("more than 25000 host paths");
  }

  @Test
  void oneByteTooManyKeepsTheLastGoodFilesAlsoAfterARestart() {
    fixture.write("b.json", padded("b", 500));
    fixture.write("c.json", padded("c", Limits.FILE_BYTES - 500));
    fixture.start();
    assertThat(errors()).isEmpty();

    fixture.write("b.json", padded("grown", 501));
    fixture.settle();

    for (int run = 0; run < 2; run++) {
      assertThat(errors()).singleElement().asString().contains("config has more than 1 MiB");
      assertThat(fixture.snapshot.general()).as("errors beside the file's own report").isEmpty();
      assertThat(fixture.resources()).containsExactly("rdma/b", "rdma/c");
      fixture.start();
    }
    fixture.write("c.json", padded("c", 500));
    fixture.settle();
    assertThat(fixture.resources()).containsExactly("rdma/grown", "rdma/c");
  }

  @Test
  void whatAliasesRepeatCounts() {
    String values = "a: &a [" + "1,".repeat(450) + "]\nb: [" + "*a,".repeat(99) + "]\n";
    for (String name : List.of("aa", "bb", "cc")) {
      fixture.write(name + ".yaml", generic(name, 1, "/dev") + values);
    }
    fixture.start();
    assertThat(errors()).singleElement().asString().contains("cc.yaml", "more than 100000 values");

    String text = "a: &a " + "x".repeat(30_000) + "\nb: [" + "*a,".repeat(99) + "]";
    fixture.write("aa.yaml", generic("aa", 1, "/dev") + text);
    fixture.settle();
    assertThat(errors()).singleElement().asString().contains("aa.yaml", "more than 1 MiB");
  }

  private List<Integer> sizes() {
    return fixture.snapshot.pools().stream().map(pool -> pool.devices().healthyCount()).toList();
  }

  private List<String> errors() {
    return fixture.snapshot.problems().stream()
        .filter(Problem::isError)
        .map(Problem::message)
        .toList();
  }

  private static String file(String pool, int slots) {
    return RdmaConfigs.file(RdmaConfigs.pool(pool, slots, "ens24np0"));
  }

  private static String padded(String pool, int bytes) {
    String text = file(pool, 1);
    return text + " ".repeat(bytes - text.length());
  }

  private static String generic(String pool, int count, String path) {
    return "devices: [{name: %s, groups: [{count: %d, paths: [{path: %s}]}]}]\n"
        .formatted(pool, count, path);
  }
}
