package dev.holdfast.plugin.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.plugin.Checked;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The samples that the replaced plugins publish. */
class PeerConfigsTest {
  @TempDir static Path root;

  @BeforeAll
  static void host() {
    FakeHost host = FakeHost.standard(root, 0);
    host.cpus(2, 20);
    host.node("/dev/fuse");
  }

  @ParameterizedTest
  @CsvSource({
    "cpu/deployment/cpu-pooler-config.yaml, nodeType=controller, 3",
    "cpu/deployment/cpu-pooler-config.yaml, nodeType=dpdk, 2",
    "cpu/test/testdata/cpu-pooler, nodeType=controller, 3",
    "cpu/test/testdata/cpu-pooler, nodeType=dpdk, 3",
    "cpu/test/testdata/multiThreadExclusive.yaml, nodename=caas_master1, 2",
    "cpu/test/testdata/singleThreadExclusive.yaml, nodename=caas_master1, 2",
    "cpu/test/testdata/testpoolconfig1.yaml, nodename=caas_master1, 2",
    "cpu/test/testdata/testpoolconfig2.yaml, nodename=caas_master1, 2",
    "generic/manifests/generic-device-plugin.yaml, a=b, 5",
    "rdma/deployment/k8s/base/configmap.yaml, a=b, 2"
  })
  void loads(String file, String label, int resources) {
    Checked checked = Checked.run(sample(file), root, "--node-label", label);
    assertThat(checked.errors()).isEmpty();
    assertThat(checked.resources()).hasSize(resources);
  }

  @Test
  void theRdmaReadmeLosesOnlyThePoolWhosePrefixTheKubeletRefuses() {
    Checked checked = Checked.run(sample("rdma/readme-config.json"), root);
    assertThat(checked.resources()).containsExactly("rdma/hca_shared_devices_b");
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .contains("\"example_prefix\" is not a valid resource domain");
  }

  private static Path sample(String name) {
    Path file = Samples.external("peer-configs").resolve(name);
    assumeTrue(Files.exists(file), file + " is absent; set HOLDFAST_TEST_DATA to run this");
    return file;
  }
}
