package dev.holdfast.plugin.inventory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.testkit.RdmaConfigs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which pool or file is refused when a node has too much. */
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
  void aNewPoolIsRefusedUntilThereIsRoomAlsoAfterARestart() throws IOException {
    startWithFourLargePools();
    fixture.write("a.json", file("a", 100_000));
    fixture.settle();
    assertThat(errors())
        .singleElement()
        .asString()
        .startsWith("a.json:1:16: rdma/a: found 100000 devices; other pools have 800000 of the")
        .contains("lower rdmaHcaMax");
    assertThat(sizes()).containsExactly(0, 200_000, 200_000, 200_000, 200_000);

    fixture.start();
    assertThat(sizes()).containsExactly(0, 200_000, 200_000, 200_000, 200_000);

    Files.delete(fixture.configDir.resolve("p3.json"));
    fixture.settle();
    assertThat(sizes()).containsExactly(100_000, 200_000, 200_000, 200_000);
    assertThat(errors()).isEmpty();
  }

  @Test
  void aPoolKeepsItsShareWhileItsHardwareIsAway() {
    startWithFourLargePools();
    fixture.write("a.yaml", generic("aa", 10_000, "/dev/vfio/vfio"));
    fixture.host.remove("/dev/infiniband/rdma_cm");
    fixture.start();
    assertThat(sizes()).containsOnly(0);

    fixture.host.node("/dev/infiniband/rdma_cm");
    fixture.settle();
    assertThat(sizes()).containsExactly(0, 200_000, 200_000, 200_000, 200_000);
  }

  @Test
  void aPoolThatGrowsTooFarKeepsServingAsBefore() {
    fixture.write("q.json", file("q", 20_000));
    startWithFourLargePools();
    fixture.write("q.json", file("q", 30_000));
    fixture.write("a.json", file("a", 10_000));
    fixture.settle();
    assertThat(sizes()).containsExactly(0, 200_000, 200_000, 200_000, 200_000, 20_000);
    assertThat(errors()).anyMatch(error -> error.contains("rdma/q: found 30000 devices"));
    fixture.start();
    assertThat(sizes()).containsExactly(0, 200_000, 200_000, 200_000, 200_000, 0);

    fixture.write("q.json", file("q", 20_000));
    fixture.settle();
    assertThat(sizes()).containsExactly(0, 200_000, 200_000, 200_000, 200_000, 20_000);
  }

  @Test
  void aSmallPoolIsServedOnAFullNode() {
    fixture.write("q.json", file("q", Limits.DEVICES - 800_000));
    startWithFourLargePools();
    fixture.write("a.json", file("a", Limits.SMALL_POOL));
    fixture.write("b.json", file("b", Limits.SMALL_POOL + 1));
    fixture.settle();
    assertThat(sizes()).startsWith(Limits.SMALL_POOL, 0);
  }

  @Test
  void longNamesAndGenericDevicesCountForMore() {
    startWithFourLargePools();
    fixture.write("a.json", file("n".repeat(28), 20_000));
    fixture.write("b.yaml", generic("bb", 4_000, "/dev/vfio/vfio"));
    fixture.settle();
    assertThat(errors())
        .satisfiesExactly(
            error -> assertThat(error).contains("20000 devices, which count as 40000"),
            error -> assertThat(error).contains("4000 devices, which count as 32016"));
  }

  @Test
  void aNewFileIsRefusedUntilThereIsRoomAlsoAfterARestart() {
    fixture.write("b.json", padded("b", Limits.FILE_BYTES));
    fixture.write("c.json", padded("c", Limits.FILE_BYTES));
    fixture.start();
    fixture.write("a.json", padded("a", 500));
    fixture.settle();
    assertThat(errors())
        .singleElement()
        .asString()
        .startsWith("a.json: has 500 bytes when stored; other files have 2097152 of the 2097152");
    assertThat(fixture.resources()).containsExactly("rdma/b", "rdma/c");

    fixture.start();
    assertThat(fixture.resources()).containsExactly("rdma/b", "rdma/c");

    fixture.write("c.json", padded("c", 500));
    fixture.settle();
    assertThat(fixture.resources()).containsExactly("rdma/a", "rdma/b", "rdma/c");
  }

  @Test
  void aFileThatGrowsTooFarKeepsItsLastGoodVersion() {
    fixture.write("a.json", padded("a", 500));
    fixture.write("b.json", padded("b", Limits.FILE_BYTES));
    fixture.write("c.json", padded("c", Limits.FILE_BYTES - 500));
    fixture.start();
    fixture.write("a.json", padded("grown", 501));
    fixture.settle();
    assertThat(errors()).singleElement().asString().startsWith("a.json: has 501 bytes");
    assertThat(fixture.resources()).containsExactly("rdma/a", "rdma/b", "rdma/c");

    fixture.write("c.json", padded("c", 500));
    fixture.settle();
    assertThat(fixture.resources()).containsExactly("rdma/grown", "rdma/b", "rdma/c");
  }

  @Test
  void whatAliasesRepeatCounts() {
    String values = "a: &a [" + "1,".repeat(450) + "]\nb: [" + "*a,".repeat(99) + "]\n";
    for (String name : List.of("aa", "bb", "cc")) {
      fixture.write(name + ".yaml", generic(name, 1, "/dev") + values);
    }
    fixture.write(
        "dd.yaml",
        generic("dd", 1, "/dev")
            + "a: &a "
            + "x".repeat(30_000)
            + "\nb: ["
            + "*a,".repeat(99)
            + "]");
    fixture.start();
    assertThat(fixture.resources()).containsExactly("devic.es/aa", "devic.es/bb");
    assertThat(errors())
        .satisfiesExactly(
            error -> assertThat(error).matches("cc.yaml: has 45\\d{3} values; .*"),
            error -> assertThat(error).matches("dd.yaml: has 3000\\d{3} bytes when stored; .*"));
  }

  private void startWithFourLargePools() {
    IntStream.range(0, 4).forEach(i -> fixture.write("p" + i + ".json", file("p" + i, 200_000)));
    fixture.start();
    assertThat(errors()).isEmpty();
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

  /** A file of this size when stored, where a quote takes two bytes. */
  private static String padded(String pool, int bytes) {
    String text = file(pool, 1);
    long quotes = text.chars().filter(c -> c == '"').count();
    return text + " ".repeat(bytes - text.length() - (int) quotes);
  }

  private static String generic(String pool, int count, String path) {
    return "devices: [{name: %s, groups: [{count: %d, paths: [{path: %s}]}]}]\n"
        .formatted(pool, count, path);
  }
}
