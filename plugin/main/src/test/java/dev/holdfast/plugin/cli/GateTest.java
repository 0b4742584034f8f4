package dev.holdfast.plugin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.Ran;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code check} as a gate for CI. */
class GateTest {
  private static final String RDMA =
      RdmaConfigs.file(RdmaConfigs.pool("hca", 10, "ens24np0", "ens25np0"));
  private static final String SRIOV =
      """
      {"resourceList": [{"resourceName": "vf", "resourcePrefix": "a.io", "selectors":
        {"vendors": ["15b3"], "devices": ["101c"], "drivers": ["mlx5_core"], "pfNames": ["ens24np0"], "rootDevices": ["0000:3b:00.0"]}}]}
      """;
  private static final String CPU =
      "pools: {exclusive_a: {cpus: 2-3}, shared_b: {cpus: 4-5}, default: {cpus: 0-1}}";

  @TempDir Path root;
  private FakeHost host;
  private Path config;

  @BeforeEach
  void create() throws IOException {
    host = FakeHost.standard(root.resolve("host"), 12);
    config = Files.createDirectory(root.resolve("config"));
  }

  private void write(String name, String text) {
    Unchecked.run(() -> Files.writeString(config.resolve(name), text));
  }

  private Ran check(String... flags) {
    return Ran.plugin("check", "--config", config, "--host-root", host.root(), List.of(flags));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "rdmaHcaMax|rdmaHcaMx|rdmaHcaMx",
        "ens25np0|ens25np9|ens25np9",
        "ens25np0|ens*|matches nothing",
        "resourcePrefix|resourcePrefx|resourcePrefx",
        "\"101c\"|\"101c\", \"101x\"|101x",
        "\"15b3\"|\"15b3\", \"mellanox\"|mellanox",
        "\"mlx5_core\"|\"mlx5_core\", \"vfio_pci\"|vfio-pci",
        "[\"ens24np0\"]|[\"ens24np0\", \"ens42np0\"]|ens42np0",
        "\"0000:3b:00.0\"|\"0000:3b:00.0\", \"3b:00\"|3b:00",
        "4-5|3-5|exclusive_a"
      })
  void strictStopsATypo(String right, String wrong, String named) {
    Map<String, String> files =
        Map.of("rdma.json", RDMA, "sriov.json", SRIOV, "poolconfig-a.yaml", CPU);
    files.forEach(this::write);
    assertThat(check("--strict")).matches(ran -> ran.status() == 0);
    files.forEach((name, text) -> write(name, text.replace(right, wrong)));
    Ran strict = check("--strict");
    assertThat(strict.out()).contains(named);
    assertThat(strict.status()).as(strict.out()).isEqualTo(1);
  }

  @Test
  void strictFailsWithoutConfig() {
    assertThat(check().status()).isZero();
    assertThat(check("--strict").status()).isEqualTo(1);
    write("rdma.yaml", "configList:");
    assertThat(check("--strict").status()).isEqualTo(1);
  }

  @Test
  void strictAlsoReadsOtherNodesFiles() {
    write("base.json", RDMA);
    write(
        "canary.json",
        RdmaConfigs.fileFor(Map.of("canary", "true"), RdmaConfigs.pool("hca", 5, "ens24np0"))
            .replace("Max", "Mx"));
    assertThat(check("--node-label", "a=b").out()).doesNotContain("canary");
    Ran strict = check("--node-label", "a=b", "--strict");
    assertThat(strict.out()).contains("canary.json", "rdmaHcaMx");
    assertThat(strict.status()).isEqualTo(1);
  }

  @Test
  void expectComparesHealthyCounts() {
    write("rdma.json", RDMA);
    write("sriov.json", SRIOV);
    assertThat(
            check("--expect", "rdma/hca=10", "--expect", "a.io/vf=12", "--expect", "a.io/none=0")
                .status())
        .isZero();
    Ran wrong = check("--expect", "rdma/hca=9", "--expect", "a.io/vf=12", "--expect", "a.io/fv=12");
    assertThat(wrong.out())
        .contains("rdma/hca has 10 healthy devices, not 9", "no resource \"a.io/fv\"", "2 errors");
    assertThat(wrong.status()).isEqualTo(1);
  }

  @Test
  void adaptersAreExpectedBesideDevicesAndNeedTheirLinks() {
    write("rdma.json", RDMA);
    write("sriov.json", SRIOV);
    assertThat(check("--expect", "rdma/hca=10", "--expect", "rdma/hca=adapters:2").status())
        .isZero();
    host.function("0000:3b:00.0").carrier("ens24np0", false);
    Ran wrong = check("--expect", "rdma/hca=adapters:2", "--expect", "a.io/vf=adapters:1");
    assertThat(wrong.out())
        .contains(
            "has 1 working adapter, not 2; no link is up on 0000:3b:00.0",
            "a.io/vf is not a shared RDMA pool");
    assertThat(wrong.status()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rdma/hca=adapters:",
        "rdma/hca",
        "hca=1",
        "rdma/hca=-1",
        "rdma/hca=1k",
        "a/b=1,a/c=2",
        ""
      })
  void anExpectationThatCannotBeReadIsAUsageError(String value) {
    Ran ran = check("--expect", value);
    assertThat(ran.err()).contains("--expect", "rdma/hca=1000");
    assertThat(ran.status()).isEqualTo(2);
  }

  @Test
  void theDefaultOutputIsShortAndStartsWithTheWrongKey() {
    write("rdma.json", RDMA);
    write("sriov.json", SRIOV.replace("\"mlx5_core\"", "\"iavf\""));
    List<String> lines = check().out().lines().toList();
    assertThat(lines)
        .hasSizeLessThan(10)
        .startsWith("rdma/hca: 10 devices (IDs 0 to 9), 2 adapters", "a.io/vf: 0 devices");
    assertThat(lines.get(2))
        .startsWith("  drivers matches only other devices: wanted \"iavf\"")
        .contains("the other keys match 0000:3b:00.1")
        .endsWith("which have mlx5_core");
    assertThat(check("--verbose").out().lines())
        .hasSizeGreaterThan(lines.size())
        .anyMatch(line -> line.contains("ens30np0"));
    assertThat(check("--output=json").out())
        .isEqualTo(check("--output=json", "--verbose").out())
        .contains("ens30np0");
  }
}
