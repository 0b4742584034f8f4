package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.ContainerSpecs;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Pinning through the NRI of a real containerd. The lab has no cgroups, so it reads the specs. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class CpuPinningTest extends LabTestBase {
  private static final String EXCLUSIVE = "nokia.k8s.io/exclusive-pool";
  private static final String SHARED = "nokia.k8s.io/shared-pool";
  private static final String FILE = "poolconfig-a.yaml";
  private static final Map<String, Integer> COUNTS = Map.of(EXCLUSIVE, 4, SHARED, 2000);
  // For the tests that restart a container, since others count restarts.
  private static final int LATE = Order.DEFAULT + 1;

  private Helm helm;
  private ContainerSpecs specs;

  private static Map<String, String> config(String defaults) {
    return Map.of(
        FILE,
        """
        pools:
          default: {cpus: "%s"}
          shared-pool: {cpus: "1,9"}
          exclusive-pool: {cpus: "2-5", hyperThreadingPolicy: multiThreaded, allocationPolicy: packed}
        """
            .formatted(defaults));
  }

  @BeforeAll
  void install() {
    specs = new ContainerSpecs(lab);
    helm = Helm.withChartOf(lab, Samples.root());
    helm.install("holdfast", config("0,8"), "--set cpuPinning.enabled=true");
    holdfast.awaitRollout();
    kubelet.awaitCounts(COUNTS);
    awaitConnected();
  }

  @AfterEach
  void deletePods() {
    pods.deleteAll();
    events.clear();
  }

  @AfterAll
  void uninstall() {
    helm.run("uninstall holdfast");
  }

  @Test
  void eachContainerStartsOnTheCpusThatAllocateGaveIt() {
    String exclusive = pods.create(Map.of(EXCLUSIVE, 2), /* initContainer= */ true);
    String shared = pods.create(Map.of(SHARED, 250));
    String plain = pods.create(Map.of());
    String forged = pods.createWith("EXCLUSIVE_CPUS", "cpus.holdfast.dev/exclusive-pool", "2-5");
    String mixed = pods.run(Map.of(EXCLUSIVE, 1, SHARED, 100));
    Stream.of(exclusive, shared, plain, forged).forEach(pods::awaitRunning);
    String own = pods.variable(exclusive, "EXCLUSIVE_CPUS");
    assertThat(own).isIn("2-3,10-11", "4-5,12-13");
    assertThat(specs.cpusetsAtStart())
        .containsEntry(exclusive, List.of(own, own))
        .containsEntry(shared, List.of("1,9"))
        .containsEntry(plain, List.of("0,8"))
        .containsEntry(forged, List.of("0,8"));
    assertThat(specs.cpuset(mixed)).isIn("1,4,9,12", "1-2,9-10");
    assertThat(specs.of(shared).get("linux", "resources", "cpu", "quota").number())
        .isEqualTo(25_000);
    assertThat(events.warnings()).isEmpty();
  }

  @Test
  void aRuntimeRestartAndAConfigChangeLeaveEveryContainerPinned() {
    String before = pods.run(Map.of());
    lab.killComponent("containerd");
    Wait.until(
        "the loss to show", () -> holdfast.page("/metrics").contains("holdfast_cpu_pinning_up 0"));
    lab.startComponent("containerd");
    awaitConnected();
    String after = pods.run(Map.of(EXCLUSIVE, 1));
    String own = pods.variable(after, "EXCLUSIVE_CPUS");
    assertThat(specs.cpusetsAtStart()).containsEntry(after, List.of(own));
    try {
      holdfast.setConfig(config("0,6,8,14"));
      Wait.until("the plain container to move", () -> specs.cpuset(before).equals("0,6,8,14"));
    } finally {
      holdfast.setConfig(config("0,8"));
    }
    Wait.until("it to move back", () -> specs.cpuset(before).equals("0,8"));
    assertThat(specs.cpuset(after)).isEqualTo(own);
    assertThat(List.of(before, after)).allMatch(pods::isUndisturbed);
    assertNoRestarts();
  }

  @Test
  void aMisspeltDefaultPoolStillKeepsNewContainersOffTheExclusiveCpus() {
    try {
      holdfast.setConfig(Map.of(FILE, config("0,8").get(FILE).replace("default:", "defualt:")));
      events.awaitWith("ConfigRejected", "the default CPU pool", "defualt");
      String plain = pods.run(Map.of());
      assertThat(specs.cpusetsAtStart()).containsEntry(plain, List.of("0,8"));
    } finally {
      holdfast.setConfig(config("0,8"));
    }
    awaitNoAlert();
  }

  @Test
  void aContainerThatStartsWhileNriIsOffIsPinnedLater() {
    String pod = pods.run(Map.of(EXCLUSIVE, 1));
    String own = pods.variable(pod, "EXCLUSIVE_CPUS");
    Optional<String> first = pods.containerId(pod);
    lab.killComponent("containerd");
    lab.exec("sh", "-c", "sed -i 's|^  disable = false|  disable = true|' containerd.toml");
    try {
      lab.startComponent("containerd");
      lab.processes("echo started").forEach(ProcessHandle::destroyForcibly);
      pods.awaitNewContainer(pod, first);
      assertThat(specs.cpuset(pod)).isEmpty();
      assertAlert("PluginDegraded", "turn NRI on");
    } finally {
      lab.exec("sh", "-c", "sed -i 's|^  disable = true|  disable = false|' containerd.toml");
      lab.killComponent("containerd");
      lab.startComponent("containerd");
    }
    awaitConnected();
    Wait.until("the repair", () -> specs.cpuset(pod).equals(own));
    events.awaitWith("PinnedLate", "default/" + pod);
    awaitNoAlert();
  }

  @Test
  void aRollingUpgradeStartsEveryContainerPinned() {
    Set<String> earlier = specs.cpusetsAtStart().keySet();
    Churn churn = Churn.paced(lab, SHARED);
    try (churn) {
      churn.awaitNewPod();
      holdfast.roll();
      holdfast.awaitRollout();
      churn.awaitNewPod();
    }
    Map<String, List<String>> started = specs.cpusetsAtStart();
    started.keySet().removeAll(earlier);
    System.out.println(churn.started() + " pods started during the upgrade");
    assertThat(churn.failures()).isEmpty();
    assertThat(started.values()).hasSize(churn.started()).containsOnly(List.of("1,9"));
    assertNoFailedContainer();
    assertThat(events.warnings()).isEmpty();
  }

  /** Each edit opens and closes connections, and each kill or freeze breaks one in mid-call. */
  @Test
  @Order(LATE)
  void aSlowOrDyingPluginFailsNoContainer() {
    List<String> started = new ArrayList<>();
    for (int round = 0; round < Repeats.of(4, 6); round++) {
      holdfast.setConfig(config(round % 2 == 0 ? "0" : "0,8"));
      List<String> arriving = Stream.generate(() -> pods.create(Map.of())).limit(8).toList();
      pods.awaitRunning(arriving.getFirst());
      ProcessHandle plugin = holdfast.process("plugin");
      if (round == 1) {
        plugin.destroyForcibly();
      } else if (round == 3) {
        faults.freeze(plugin);
        started.add(pods.run(Map.of()));
        faults.thaw(plugin);
      }
      arriving.stream().map(pods::awaitRunning).forEach(started::add);
    }
    started.forEach(
        pod -> Wait.until(pod + " to be pinned", () -> specs.cpuset(pod).equals("0,8")));
    assertThat(started)
        .map(specs.cpusetsAtStart()::get)
        .as("some started unpinned")
        .contains(List.of(""));
    assertThat(started).allMatch(pods::isUndisturbed);
    assertNoFailedContainer();
  }

  /** These have no annotation, so the kubelet's checkpoint must tell them from a forged one. */
  @Test
  @Order(LATE + 1)
  void turningItOnPinsRunningContainersThroughAKubeletRestart() {
    helm.upgrade("holdfast", "--set cpuPinning.enabled=false");
    holdfast.awaitRollout();
    String exclusive = pods.run(Map.of(EXCLUSIVE, 1));
    String shared = pods.run(Map.of(SHARED, 300));
    String forged = pods.awaitRunning(pods.createWith("EXCLUSIVE_CPUS", "a.example/b", "2-5"));
    assertThat(Stream.of(exclusive, shared, forged).map(specs::cpuset)).containsOnly("");
    helm.upgrade("holdfast", "--set cpuPinning.enabled=true");
    Wait.until("the new pod", () -> holdfast.processes("plugin").size() == 2);
    kubelet.restart(false);
    holdfast.awaitRollout();
    awaitConnected();
    List<String> expected = List.of(pods.variable(exclusive, "EXCLUSIVE_CPUS"), "1,9", "0,8");
    Wait.until(
        "the repairs",
        () -> Stream.of(exclusive, shared, forged).map(specs::cpuset).toList().equals(expected));
    assertThat(specs.of(shared).get("linux", "resources", "cpu", "quota").number())
        .isEqualTo(30_000);
    events.awaitWith("PinnedLate", "default/" + exclusive, "default/" + shared);
    String fresh = pods.run(Map.of(EXCLUSIVE, 1));
    assertThat(specs.cpusetsAtStart())
        .containsEntry(fresh, List.of(pods.variable(fresh, "EXCLUSIVE_CPUS")));
    assertThat(List.of(exclusive, shared, forged)).allMatch(pods::isUndisturbed);
  }

  private void assertNoFailedContainer() {
    assertThat(lab.api().list("/api/v1/namespaces/default/events?fieldSelector=reason%3DFailed"))
        .isEmpty();
  }

  private void awaitConnected() {
    Wait.until(
        "pinning",
        Duration.ofMillis(500),
        () -> holdfast.page("/metrics").contains("holdfast_cpu_pinning_up 1"));
  }
}
