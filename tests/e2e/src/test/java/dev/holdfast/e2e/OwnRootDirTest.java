package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The stock manifest under a kubelet whose pod-resources socket is not where it looks. */
class OwnRootDirTest extends LabTestBase {
  @Override
  Lab startLab() {
    return Lab.start(Lab.version(), "/var/lib/elsewhere");
  }

  @Test
  void servesAndRecoversFromARestartAndADisplacement() {
    holdfast.deploy(Holdfast.rdma98(), Map.of());
    assertBack(Holdfast.RDMA_98);

    kubelet.timeToList(Holdfast.RDMA_98.keySet(), kubelet.restart(true));
    assertBack(Holdfast.RDMA_98);

    // Another plugin's exit is repaired as a precaution, without any count.
    kubelet.timeToList(Set.of(A), faults.displace(A));
    assertBack(Holdfast.RDMA_98);

    faults.displaceThroughRegistry(A, () -> {});
    assertThat(events.awaitOne("ResourceLost")).contains(A, "kubelet unknown", "Node 0");
    assertBack(Holdfast.RDMA_98);
    assertThat(lab.kubectl("describe node " + Lab.NODE)).contains("ResourceLost");
    assertAlert("PluginDegraded", "kubelet.rootDir");
    assertNoRestarts();
  }
}
