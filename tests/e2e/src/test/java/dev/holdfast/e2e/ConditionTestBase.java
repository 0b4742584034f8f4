package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;

/** An RDMA pool and a VF pool, on a node where the watchdog keeps the Node condition. */
abstract class ConditionTestBase extends LabTestBase {
  static final String POOL = "rdma/pool";
  static final String VFS = "intel.com/vfs";
  static final Map<String, String> VARIABLES =
      Map.of("WATCHDOG_NODE_GRACE", "12s", "WATCHDOG_NODE_CONDITION", "true");
  static final Map<String, String> BOTH =
      Map.of("rdma.json", rdma(63), "sriov.json", vfio("vfio-pci"));

  @BeforeAll
  void allowTheCondition() throws IOException {
    lab.apply(Files.readString(Samples.root().resolve("deploy/optional/node-condition.yaml")));
  }

  @AfterEach
  void cleanUp() {
    lab.host().function("0000:3b:00.0").carrier("ens24np0", true);
    lab.kubectl("delete pods --all --wait=false");
  }

  void assertCondition(String reason) {
    Wait.until(
        "the condition " + reason, () -> kubelet.condition().get("reason").text().equals(reason));
    assertThat(kubelet.condition().get("status").text()).isEqualTo("True");
  }

  static String rdma(int slots) {
    return RdmaConfigs.file(
        RdmaConfigs.withLinkHealth(RdmaConfigs.pool("pool", slots, "ens24np0")));
  }

  static String vfio(String driver) {
    return "{\"resourceList\": [{\"resourceName\": \"vfs\", \"selectors\": {\"drivers\": [\""
        + driver
        + "\"]}}]}";
  }
}
