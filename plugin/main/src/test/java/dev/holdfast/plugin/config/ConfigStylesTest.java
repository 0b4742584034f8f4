package dev.holdfast.plugin.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.Checked;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our own files in the styles of those that {@link PeerConfigsTest} needs from other projects. */
class ConfigStylesTest {
  @TempDir static Path root;

  @BeforeAll
  static void host() {
    FakeHost host = FakeHost.standard(root, 0);
    host.cpus(2, 20);
    host.node("/dev/fuse");
  }

  @ParameterizedTest
  @CsvSource({
    "cpu.configmap.yaml, role=edge, 3",
    "cpu.configmap.yaml, role=storage, 2",
    "cpu-directory, role=edge, 3",
    "cpu-directory, role=storage, 3",
    "cpu-multi-threaded.yaml, host=edge_1, 2",
    "cpu-single-threaded.yaml, host=edge_1, 2",
    "cpu-overlapping.yaml, host=edge_1, 2",
    "cpu-no-default.yaml, host=edge_1, 2",
    "generic.daemonset.yaml, a=b, 5",
    "rdma.configmap.yaml, a=b, 2"
  })
  void loads(String file, String label, int resources) {
    Checked checked = Checked.run(sample(file), root, "--node-label", label);
    assertThat(checked.errors()).isEmpty();
    assertThat(checked.resources()).hasSize(resources);
  }

  @Test
  void anRdmaFileLosesOnlyThePoolWhosePrefixTheKubeletRefuses() {
    Checked checked = Checked.run(sample("rdma-bad-prefix.json"), root);
    assertThat(checked.resources()).containsExactly("rdma/compute_fabric");
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .contains("\"our_lab\" is not a valid resource domain");
  }

  private static Path sample(String name) {
    return Samples.path("config-styles").resolve(name);
  }
}
