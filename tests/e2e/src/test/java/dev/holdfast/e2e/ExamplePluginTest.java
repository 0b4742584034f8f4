package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * plugin/example in place of Holdfast's plugin, in the stock manifest and beside the stock
 * watchdog.
 */
class ExamplePluginTest extends LabTestBase {
  private static final String SERIAL = "example.com/serial";
  private static final int PORTS = 20;
  private static final Map<String, Integer> FULL = Map.of(SERIAL, PORTS);

  @BeforeAll
  void deploy() throws IOException {
    IntStream.range(0, PORTS).forEach(i -> lab.host().node("/dev/ttyUSB" + i));
    lab.addDeviceNodes();
    Path manifest =
        Files.writeString(lab.scratch().resolve("example.yaml"), manifestWithTheExample());
    holdfast.apply(manifest.toString(), Map.of(), Map.of());
    holdfast.awaitRollout();
    kubelet.awaitCounts(FULL);
  }

  @AfterEach
  void leaveNoAlarmAndNoEvent() {
    awaitNoAlert();
    holdfast.awaitEventsSent();
    events.clear();
  }

  @Test
  void aPodGetsOnePortAndKeepsItThroughAKubeletRestart() {
    String pod = pods.run(Map.of(SERIAL, 1));
    assertThat(lab.kubectl("exec " + pod + " -- find /dev -name ttyUSB*").lines())
        .singleElement()
        .asString()
        .startsWith("/dev/ttyUSB");
    assertThat(holdfast.status().status()).isZero();

    kubelet.timeToList(FULL.keySet(), kubelet.restart(false));
    assertBack(FULL);
    assertThat(pods.isUndisturbed(pod)).isTrue();
    assertThat(events.awaitOne("Reregistered")).contains(SERIAL, "the kubelet restarted");
    assertNoRestarts();
  }

  @Test
  void theWatchdogRepairsADisplacement() {
    faults.displace(SERIAL);
    assertThat(events.awaitOne("ResourceLost")).contains(SERIAL, "kubelet 0");
    assertThat(events.awaitOne("ResourceRestored")).contains(SERIAL, "kubelet " + PORTS);
    assertBack(FULL);
    assertNoRestarts();
  }

  @Test
  void aRolloutFailsNoPod() {
    try (Churn churn = Churn.paced(lab, SERIAL)) {
      holdfast.roll();
      holdfast.awaitRollout();
      churn.awaitNewPod();
      assertThat(churn.failures()).isEmpty();
    }
    assertThat(events.warnings()).isEmpty();
  }

  /** The lab builds no image, so each COPY of the example's Dockerfile becomes a mount. */
  private String manifestWithTheExample() throws IOException {
    Path example = Samples.root().resolve("plugin/example");
    String manifest =
        Files.readString(Lab.build().resolve("deploy").resolve(Holdfast.TWO_CONTAINERS));
    for (String line : Files.readAllLines(example.resolve("Dockerfile"))) {
      if (line.startsWith("COPY ")) {
        String[] words = line.split(" ", -1);
        String name = "example-" + words[1].replaceAll("[^a-z]", "");
        Path copy = lab.scratch().resolve(name);
        Shell.must("cp", "-RT", example.resolve(words[1]).toString(), copy.toString());
        manifest =
            manifest
                .replaceFirst(
                    "( +)volumeMounts:\n",
                    "$0$1  - {name: " + name + ", mountPath: " + words[2] + "}\n")
                .replaceFirst(
                    "( +)volumes:\n",
                    "$0$1  - {name: " + name + ", hostPath: {path: " + copy + "}}\n");
      }
    }
    return manifest;
  }
}
