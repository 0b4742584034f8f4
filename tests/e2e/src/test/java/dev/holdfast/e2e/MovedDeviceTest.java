package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Containers;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A VF and an exclusive CPU move to other pools while a pod has them, and reach no second pod. */
class MovedDeviceTest extends LabTestBase {
  private static final Map<String, Integer> OLD =
      Map.of("intel.com/old", 1, "nokia.k8s.io/exclusive-old", 1);
  private static final Map<String, Integer> NEW =
      Map.of("intel.com/new", 1, "nokia.k8s.io/exclusive-new", 1);
  private static final String VF = "0000:d8:01.0";

  @AfterEach
  void cleanUp() {
    pods.deleteAll();
  }

  @Test
  void throughARolloutThatRenamesTheirPools() {
    holdfast.remove();
    deployOld();
    // Another ConfigMap, so that the old pod keeps its list for as long as it runs.
    holdfast.writeConfigMap("renamed", pools("new"));
    holdfast.patchPod(
        "{\"volumes\": [{\"name\": \"config\", \"configMap\": {\"name\": \"renamed\"}}]}");
    Wait.until(
        "the new pod to serve",
        () -> holdfast.pods().size() == 2 && holdfast.hasServed(holdfast.pods().getLast()));
    assertWithheld(Duration.ofSeconds(3));
    String holder = pods.run(OLD);
    holdfast.awaitRollout();
    assertAlert("ResourceWithdrawn", "intel.com/old", "default/" + holder);
    assertPassesOnlyAfter(holder);
  }

  @Test
  void whileAnInitContainerHoldsThem() {
    holdfast.remove();
    deployOld();
    String holder = pods.createWithRunningInit(OLD);
    Wait.until("the init container to run", () -> new Containers(lab).holders().containsKey(VF));
    move();
    assertPassesOnlyAfter(holder);
  }

  @Test
  void throughAKubeletRestartWithTheApiServerAway() {
    holdfast.remove();
    deployOld();
    String holder = pods.run(OLD);
    move();
    lab.killComponent("apiserver");
    try {
      kubelet.timeToList(NEW.keySet(), kubelet.restart(true));
      assertThat(kubelet.holdings()).as("what the kubelet says meanwhile").isEmpty();
      assertWithheld(Duration.ofSeconds(13));
    } finally {
      lab.restoreControlPlane();
    }
    Wait.until("the kubelet to know its pods", () -> !kubelet.holdings().isEmpty());
    assertPassesOnlyAfter(holder);
  }

  @Test
  void throughANewPodThatFindsNoStoredState() {
    holdfast.remove();
    faults.mountSmallStateDirectory();
    try {
      faults.fillStateDirectory(true);
      deployOld();
      String holder = pods.run(OLD);
      move();
      lab.kubectl("delete pod -n kube-system " + holdfast.pod());
      holdfast.awaitRollout();
      assertThat(lab.exec("ls", "/var/lib/holdfast")).doesNotContain("hardware.json");
      faults.fillStateDirectory(false);
      assertPassesOnlyAfter(holder);
    } finally {
      lab.exec("umount", "--lazy", "/var/lib/holdfast");
    }
  }

  /** The checkpoint may still name the last test's pod, so the devices can start out withheld. */
  private void deployOld() {
    holdfast.deploy(pools("old"), Map.of());
    kubelet.awaitCounts(OLD);
  }

  private void move() {
    holdfast.setConfig(pools("new"));
    kubelet.awaitCounts(Map.of("intel.com/old", 0, "nokia.k8s.io/exclusive-old", 0));
  }

  private void assertWithheld(Duration duration) {
    Wait.holds(
        "the new pools are empty",
        duration,
        () -> Collections.disjoint(kubelet.listed().keySet(), NEW.keySet()));
  }

  private void assertPassesOnlyAfter(String holder) {
    assertWithheld(Duration.ofSeconds(5));
    assertThat(holdfast.command("status").out())
        .contains("holds it as intel.com/old", "holds it as nokia.k8s.io/exclusive-old");
    assertThat(new Containers(lab).holders())
        .isEqualTo(Map.of(VF, Set.of(holder), "2", Set.of(holder)));

    lab.kubectl("delete pod " + holder);
    Instant freed = Instant.now();
    kubelet.awaitCounts(NEW);
    System.out.println(
        "offered "
            + Duration.between(freed, Instant.now()).toMillis()
            + " ms after its pod had gone");

    String next = pods.run(NEW);
    assertThat(new Containers(lab).holders())
        .isEqualTo(Map.of(VF, Set.of(next), "2", Set.of(next)));
    awaitNoAlert();
  }

  private static Map<String, String> pools(String name) {
    return Map.of(
        "sriov.json",
        SriovConfigs.file(Map.of(name, "0")),
        "poolconfig-a.yaml",
        "pools: {exclusive-" + name + ": {cpus: '2'}}");
  }
}
