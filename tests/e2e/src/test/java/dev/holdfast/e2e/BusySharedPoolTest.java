package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.BootUnit;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * 12 shared CPUs with 8 held, on a kubelet that looks up the holder of each new ID, as from 1.36.
 */
@Tag(LabTestBase.QUIET)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BusySharedPoolTest extends LabTestBase {
  private static final String SHARED = "nokia.k8s.io/shared-pool";
  private static final Map<String, Integer> ALL = Map.of(SHARED, 12_000, A, 1000);

  private final List<String> holders = new ArrayList<>();

  @Override
  Lab startLab() {
    return Lab.start(Lab.version());
  }

  @BeforeAll
  void fillThePool() {
    lab.setFeatureGates("ResourceHealthStatus");
    Helm.withChartOf(lab, Samples.root())
        .install(
            "holdfast",
            Map.of(
                "rdma.json",
                Samples.text("user-configs/rdma-98.json"),
                "poolconfig-a.yaml",
                "{pools: {shared-pool: {cpus: '2-13'}}}"),
            BootUnit.ENABLED);
    kubelet.awaitAllocatable(ALL);
    holders.addAll(
        Stream.generate(() -> pods.create(Map.of(SHARED, 500, A, 1))).limit(16).toList());
    holders.forEach(pods::awaitRunning);
    Wait.until(
        "the plugin to have timed the kubelet",
        Duration.ofSeconds(1),
        () -> lab.kubectl("logs -n kube-system -c plugin " + holdfast.pod()).contains("in steps"));
  }

  /**
   * The reboot comes last: before 1.36, a kubelet can take a container that has restarted for one
   * that has ended.
   */
  @Test
  @Order(1)
  void aRestartedKubeletStartsAPlainPodBeforeItHasReadTheHeldIds() {
    List<Optional<String>> before = holders.stream().map(pods::containerId).toList();
    kubelet.restart(false);
    pods.proveStarts(Map.of());
    assertThat(kubelet.count(SHARED)).isLessThan(8000);
    kubelet.awaitAllocatable(ALL);
    assertBack(ALL);
    assertThat(holders.stream().map(pods::containerId)).isEqualTo(before);
    assertNothingFailed();
  }

  @Test
  @Order(2)
  void aRebootKeepsEveryPod() {
    List<Optional<String>> before = holders.stream().map(pods::containerId).toList();
    faults.reboot(() -> {});
    for (int i = 0; i < holders.size(); i++) {
      pods.awaitNewContainer(holders.get(i), before.get(i));
    }
    events.awaitWith("PodsKept", SHARED + " (16 pods)");
    kubelet.awaitAllocatable(ALL);
    assertBack(ALL);
    assertNothingFailed();
  }

  private void assertNothingFailed() {
    assertThat(pods.failed()).isEmpty();
    holdfast.awaitEventsSent();
    assertThat(events.warnings()).isEmpty();
  }
}
