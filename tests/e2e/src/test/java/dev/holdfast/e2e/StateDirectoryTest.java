package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The state directory is damaged, full or read-only. Holdfast forgets, and goes on serving and
 * repairing.
 */
class StateDirectoryTest extends LabTestBase {
  static Stream<String> damages() {
    return Stream.of(
        "for f in config hardware labels counts budget; do echo '{\"version\":1,\"da' >$f.json;"
            + " done; head -c 99 /dev/urandom >handover.lock",
        "mount -t tmpfs -o size=4k tmpfs . && head -c 4096 /dev/zero >$PWD/filler",
        "mount -t tmpfs -o ro tmpfs .");
  }

  @ParameterizedTest
  @MethodSource("damages")
  void itServesRepairsAndSaysWhatIsWrong(String damage) {
    lab.exec("sh", "-c", "mkdir /var/lib/holdfast && cd /var/lib/holdfast && " + damage);
    holdfast.deploy(Holdfast.rdma98(), Map.of());
    faults.displace(A);
    events.awaitOne("ResourceRestored");
    assertBack(Holdfast.RDMA_98);
    for (String container : List.of("plugin", "watchdog")) {
      assertThat(holdfast.logs(container))
          .containsPattern("WARN .*/var/lib/holdfast/")
          .doesNotContain("Exception", "at dev.");
    }
    assertNoRestarts();
  }

  @Test
  void onAFullDiskTheOldPluginLearnsOfANewPodThatCameAndWentWhileItStoodStill() {
    faults.mountSmallStateDirectory();
    holdfast.deploy(Holdfast.rdma98(), Map.of());
    faults.fillStateDirectory(true);
    lab.kubectl(
        "patch " + RolloutTestBase.DAEMONSET + " -p", "{\"spec\": {\"minReadySeconds\": 600}}");
    ProcessHandle plugin = holdfast.process("plugin");
    // The watchdog stands still too, or it would kill the plugin.
    ProcessHandle watchdog = holdfast.process("watchdog");
    faults.freeze(watchdog);
    faults.freeze(plugin);

    holdfast.roll();
    Wait.until(
        "the new pod to serve",
        () -> holdfast.pods().size() == 2 && holdfast.hasServed(holdfast.pods().getLast()));
    lab.kubectl("rollout undo " + RolloutTestBase.DAEMONSET);
    // With this minReadySeconds, the controller would keep both pods.
    lab.kubectl(
        "delete pod -n kube-system " + holdfast.pods().getLast().get("metadata", "name").text());
    faults.thaw(plugin);
    faults.thaw(watchdog);

    Wait.until(
        "the old plugin to serve again",
        () -> holdfast.logs("plugin").contains("because the pod that was taking over has gone"));
    assertBack(Holdfast.RDMA_98);
    assertThat(holdfast.restarts("plugin")).isZero();
  }

  @AfterEach
  void removeHoldfastAndItsDisk() {
    lab.attempt("", "umount", "--lazy", "/var/lib/holdfast");
    holdfast.remove();
  }
}
