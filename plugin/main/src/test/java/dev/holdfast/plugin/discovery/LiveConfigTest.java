package dev.holdfast.plugin.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.Fingerprint;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which version of each file serves, as files change. */
class LiveConfigTest {
  private static final String A = "rdma/a";

  @AutoClose private InventoryFixture fixture;

  @BeforeEach
  void start(@TempDir Path root) {
    fixture = new InventoryFixture(root);
    fixture.write("m.json", sized(2));
    fixture.start();
  }

  @Test
  void aConfigMapsSymlinkSwapTakesEffect() throws IOException {
    Files.delete(fixture.configDir.resolve("m.json"));
    Files.createSymbolicLink(fixture.configDir.resolve("m.json"), Path.of("..data/m.json"));
    for (int size = 3; size <= 4; size++) {
      Files.writeString(
          Files.createDirectory(fixture.configDir.resolve("..v" + size)).resolve("m.json"),
          sized(size));
      Files.move(
          Files.createSymbolicLink(fixture.configDir.resolve("..tmp"), Path.of("..v" + size)),
          fixture.configDir.resolve("..data"),
          StandardCopyOption.ATOMIC_MOVE);
      fixture.settle();
      assertThat(fixture.healthy(A)).hasSize(size);
    }
    assertThat(fixture.problems()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{\"configList\": [{\"resourceName\": \"a\", \"rdma",
        "configList:",
        "{\"configList\": [{\"resourceName\": \"a\"}]}",
        "{}"
      })
  void aBadFileLeavesItsLastGoodVersionServingAlsoAfterARestart(String bad) {
    fixture.write("m.json", bad);
    fixture.settle();
    for (int run = 0; run < 2; run++) {
      assertThat(fixture.healthy(A)).hasSize(2);
      assertThat(fixture.snapshot.files())
          .singleElement()
          .matches(file -> file.lastGood() && file.problems().getFirst().isError());
      fixture.start();
    }
    fixture.write("m.json", sized(5));
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(5);
  }

  @Test
  void aFileThatIsGoneForAMomentWhileAnEditorSavesIsNotWithdrawn() throws IOException {
    fixture.write("other.json", RdmaConfigs.file());
    fixture.settle();
    Files.delete(fixture.configDir.resolve("m.json"));
    fixture.scan();
    assertThat(fixture.healthy(A)).hasSize(2);
    fixture.settle();
    assertThat(fixture.resources()).isEmpty();
  }

  @Test
  void aConfigDirectoryThatCannotBeReadWithdrawsNothing() {
    Trees.delete(fixture.configDir);
    fixture.start();
    assertThat(fixture.healthy(A)).hasSize(2);
    assertThat(fixture.problems()).singleElement().asString().contains("cannot read the config");
  }

  @Test
  void aNewFileCannotTakeANameThatAnotherServes() {
    fixture.write("a.json", sized(9));
    fixture.settle();
    assertThat(fixture.healthy(A)).hasSize(2);
    assertThat(fixture.problems())
        .singleElement()
        .asString()
        .startsWith("a.json:")
        .contains("also defined at m.json:");
  }

  @Test
  void aCpuThatTwoPoolsOnceSharedIsStillWithheldWhenItMovesBack() {
    fixture.write(
        "poolconfig-a.yaml", "pools: {exclusive-a: {cpus: '4'}, exclusive-b: {cpus: '4'}}");
    fixture.settle();
    fixture.write(
        "poolconfig-a.yaml", "pools: {exclusive-a: {cpus: '5'}, exclusive-b: {cpus: '4'}}");
    fixture.settle();
    fixture.hold("default/p", "nokia.k8s.io/exclusive-b", "4");
    fixture.write(
        "poolconfig-a.yaml", "pools: {exclusive-a: {cpus: '4'}, exclusive-b: {cpus: '6'}}");
    fixture.pass(Duration.ofSeconds(20));
    assertThat(fixture.healthy("nokia.k8s.io/exclusive-a")).isEmpty();
    fixture.holdings.clear();
    fixture.settle();
    assertThat(fixture.healthy("nokia.k8s.io/exclusive-a")).containsExactly("4");
  }

  /** Every later release must open these as they are. */
  @Test
  void opensTheStateFilesOfFormatVersionOne() {
    Trees.delete(fixture.stateDir);
    Unchecked.run(() -> {
      Files.createDirectories(fixture.stateDir);
      for (String name : List.of("config.json", "hardware.json", "labels.json")) {
        Files.copy(Samples.path("state-v1/" + name), fixture.stateDir.resolve(name));
      }
    });
    fixture.write("m.json", "");
    fixture.write(
        "poolconfig-a.yaml",
        "{nodeSelector: {role: worker}, pools: {exclusive-new: {cpus: '4-5'}}}");
    fixture.start();
    assertThat(fixture.healthy("rdma/stored"))
        .as("the stored config, and the stored name of its port")
        .hasSize(3);
    assertThat(fixture.healthy("nokia.k8s.io/exclusive-new"))
        .as("the stored labels, less the CPU of another pool")
        .containsExactly("5");
    assertThat(fixture.snapshot.published().getFirst().fingerprint())
        .isEqualTo(Fingerprint.of("[3, {IF_NAMES=[old0]}, false, true]"));
  }

  @Test
  void theFingerprintHashNeverChanges() {
    assertThat(Fingerprint.of("a")).isEqualTo("82b19d9859a61322");
  }

  private static String sized(int count) {
    return RdmaConfigs.file(RdmaConfigs.pool("a", count, "ens24np0"));
  }
}
