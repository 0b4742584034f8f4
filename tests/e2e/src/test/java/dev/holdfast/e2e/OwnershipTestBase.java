package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Containers;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** Tests of which pod has which device node. They read that from the running containers. */
abstract class OwnershipTestBase extends LabTestBase {
  /** A pod may have to wait for a device, but the kubelet must never refuse one. */
  @AfterEach
  void deletePods() {
    try {
      assertThat(pods.failed()).isEmpty();
    } finally {
      pods.deleteAll();
      events.clear();
    }
  }

  /** Adds a VF on vfio-pci to the Intel port, which has the VFs 0 to 3 already. */
  FakePciFunction addVfioVf(int index, int iommuGroup) {
    return lab.host()
        .function(FakeHost.address(0xd8, index + 8), "8086", "1889", "", 1)
        .virtualOf("0000:d8:00.0", index)
        .iommuGroup(iommuGroup)
        .bind("vfio-pci");
  }

  Set<String> podsWith(String node) {
    return new Containers(lab).podsByNodeAndCpu().getOrDefault(node, Set.of());
  }

  /** Waits until the pod runs, and requires that no other running container has the node. */
  void assertAloneWith(String pod, String node) {
    pods.output(pods.awaitRunning(pod));
    assertThat(podsWith(node)).as("the pods with " + node).containsExactly(pod);
  }

  /** Creates a pod that asks for one device, and requires that the scheduler finds none for it. */
  String schedulePending(String resource) {
    String pod = pods.schedule(Map.of(resource, 1));
    pods.awaitEvent(pod, "Insufficient " + resource);
    assertThat(pods.isBound(pod)).isFalse();
    return pod;
  }

  /** Waits until one line of {@code status} has all these words. */
  void awaitStatusLine(String... words) {
    Wait.until(
        "status to say " + String.join(" ... ", words),
        Duration.ofMillis(500),
        () ->
            holdfast
                .status()
                .text()
                .lines()
                .anyMatch(line -> Stream.of(words).allMatch(line::contains)));
  }
}
