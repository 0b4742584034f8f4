package dev.holdfast.plugin.family.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.Ran;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CpuFamilyTest {
  private static final String EXCLUSIVE = "nokia.k8s.io/exclusive";
  private static final String SHARED = "nokia.k8s.io/shared";

  @TempDir Path root;
  private FakeHost host;

  @BeforeEach
  void sixteenCpus() {
    host = new FakeHost(root);
    host.cpus(2, 4);
  }

  @Test
  void exclusiveCpusAreDevicesWithTheirNumaNode() {
    Checked checked = check("exclusive: {cpus: '5,3-4'}", "--allocate", EXCLUSIVE + "=5,3,4");
    assertThat(checked.resource(EXCLUSIVE).get("devices").items())
        .map(device ->
            device.get("id").text() + "@" + device.get("numaNodes").items().getFirst().number())
        .containsExactly("3@0", "4@1", "5@1");
    assertThat(variables(checked)).isEqualTo(Map.of("EXCLUSIVE_CPUS", "3-5"));
    assertThat(checked.warnings()).isEmpty();
  }

  @Test
  void aMillicoreGrantsTheWholeSharedPool() {
    Checked checked = check("shared: {cpus: '1,2,9'}", "--allocate", SHARED + "=17");
    assertThat(checked.ids(SHARED)).hasSize(3000).startsWith("0").endsWith("2999");
    assertThat(variables(checked)).isEqualTo(Map.of("SHARED_CPUS", "1-2,9"));
  }

  @Test
  void withPinningOnEachCoreIsOneDeviceWithItsTrueSiblings() throws IOException {
    for (int cpu = 0; cpu < 16; cpu++) {
      host.write(
          "/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list",
          cpu / 2 * 2 + "-" + (cpu / 2 * 2 + 1));
    }
    Path file =
        Files.writeString(
            root.resolve("poolconfig-a.yaml"),
            "pools: {exclusive: {cpus: '2-5,7', hyperThreadingPolicy: multiThreaded}}");
    Ran ran =
        Ran.with(
            Map.of("HOLDFAST_CPU_PINNING", "true"),
            "check",
            "--config",
            file,
            "--host-root",
            root,
            "--output=json",
            "--allocate",
            EXCLUSIVE + "=2,7");
    Checked checked = new Checked(ran.status(), Json.parse(ran.out()));
    assertThat(checked.resources()).containsExactly(EXCLUSIVE);
    assertThat(checked.ids(EXCLUSIVE)).containsExactly("2", "4", "7");
    assertThat(variables(checked)).isEqualTo(Map.of("EXCLUSIVE_CPUS", "2-3,6-7"));
    assertThat(checked.json().get("answer", "annotations").textFields())
        .isEqualTo(Map.of("cpus.holdfast.dev/exclusive", "2-3,6-7"));
    assertThat(checked.warnings())
        .anyMatch(text -> text.contains("no default pool has CPUs"))
        .noneMatch(text -> text.contains("sibling"));
  }

  @Test
  void multiThreadedAddsTheSibling() {
    Checked checked =
        check(
            "exclusive: {cpus: 2-3, hyperThreadingPolicy: multiThreaded}",
            "--allocate",
            EXCLUSIVE + "=2");
    assertThat(checked.ids(EXCLUSIVE)).containsExactly("2", "3");
    assertThat(variables(checked)).containsEntry("EXCLUSIVE_CPUS", "2,10");
    assertThat(checked.warnings()).isEmpty();
  }

  @Test
  void aSecondThreadGetsNoSiblingAndAWarning() {
    Checked checked =
        check(
            "exclusive: {cpus: 10, hyperThreadingPolicy: multiThreaded}",
            "--allocate",
            EXCLUSIVE + "=10");
    assertThat(variables(checked)).containsEntry("EXCLUSIVE_CPUS", "10");
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("CPU 10 gives 10 but its core is 2,10");
  }

  @Test
  void adjacentThreadsGetThePeersWrongAnswerAndAWarning() {
    for (int cpu = 0; cpu < 16; cpu++) {
      host.write(
          "/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list",
          (cpu & ~1) + "-" + (cpu | 1));
    }
    Checked checked =
        check(
            "exclusive: {cpus: 2, hyperThreadingPolicy: multiThreaded}",
            "--allocate",
            EXCLUSIVE + "=2");
    assertThat(variables(checked)).containsEntry("EXCLUSIVE_CPUS", "2,4-5");
    assertThat(checked.warnings()).singleElement().asString().contains("its core is 2-3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "exclusive: {cpus: 1-4}, default: {cpus: 0-2}|overlaps the pool \"exclusive\" in CPUs 1-2",
        "exclusive: {cpus: 2, hyperThreadingPolicy: multiThreaded}, shared: {cpus: 10}|overlap the"
            + " pool \"shared\" in CPU 10",
        "exclusive: {cpus: 2, hyperThreadingPolicy: multithreaded}|the nearest is multiThreaded",
        "Exclusive: {cpus: 2}|pools.Exclusive: is not advertised",
        "default: {CPUs: 2}|the nearest known key is cpus",
        "exclusive: {cpus: 15-17}|offline or absent: CPUs 16-17",
        "exclusive: null|has no CPUs"
      })
  void warnsOfWhatThePeerAcceptsInSilence(String pools, String warning) {
    Checked checked = check(pools);
    assertThat(checked.status()).isZero();
    assertThat(checked.warnings()).singleElement().asString().contains(warning);
  }

  @Test
  void aBadPoolLeavesTheOthersServing() {
    Checked checked =
        check("exclusive-a: {cpus: '1, 2'}, exclusive-b: {cpus: 5-3}, exclusive: {cpus: 6}");
    assertThat(checked.resources()).containsExactly(EXCLUSIVE);
    assertThat(checked.errors())
        .satisfiesExactly(
            error ->
                assertThat(error)
                    .contains("poolconfig-a.yaml:1:", "pools.exclusive-a.cpus", "no spaces"),
            error -> assertThat(error).contains("write 3-5"));
  }

  /** nokia/CPU-Pooler#10. */
  @Test
  void aSecondSharedPoolIsRejectedBeforeItIsRegistered() {
    Checked checked = check("shared: {cpus: 1}, shared-2: {cpus: 2}");
    assertThat(checked.resources()).containsExactly(SHARED);
    assertThat(checked.errors()).singleElement().asString().contains("second shared pool");
  }

  /** kubernetes/kubernetes#127049. */
  @Test
  void aSharedPoolOverTheKubeletsMessageLimitIsRefusedUpFront() {
    Checked checked = check("shared: {cpus: 0-205}");
    assertThat(checked.resources()).isEmpty();
    assertThat(checked.errors()).singleElement().asString().contains("4 MiB", "at most 205");
  }

  @Test
  void sixtyFourSharedCpusAreServed() {
    host.cpus(2, 16);
    assertThat(check("shared: {cpus: 0-63}").ids(SHARED)).hasSize(64_000);
  }

  @Test
  void aSharedPoolThatCanCostTheKubeletMinutesGetsANote() {
    host.cpus(2, 16);
    assertThat(check("shared: {cpus: 0-63}").json().raw().toString())
        .contains("about 10 minutes", "ResourceHealthStatus");
    assertThat(check("shared: {cpus: 0-19}").json().raw().toString())
        .doesNotContain("ResourceHealthStatus");
  }

  @Test
  void aPastedConfigMapServesItsLabelledNode() {
    Checked checked =
        Checked.run(
            Samples.path("user-configs/pooler-64.configmap.yaml"),
            root,
            "--node-label",
            "nodeType=controller");
    assertThat(checked.resources())
        .map(name -> name + " " + checked.ids(name).size())
        .containsExactly(
            "nokia.k8s.io/exclusive-pool 1",
            "nokia.k8s.io/exclusive-numa-0 2",
            "nokia.k8s.io/shared-pool 1000");
    assertThat(checked.json().get("problems").items()).isEmpty();
  }

  @Test
  void anotherNodeIsToldWhichLabelsWereTried() {
    Checked checked =
        Checked.run(
            Samples.path("user-configs/pooler-64.configmap.yaml"),
            root,
            "--node-label",
            "nodeType=worker");
    assertThat(checked.status()).isZero();
    assertThat(checked.resources()).isEmpty();
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("tried \"nodeType=controller\"", "has \"nodeType=worker\"");
  }

  @Test
  void checkWithoutLabelsSaysWhichItNeeds() {
    Checked checked = Checked.run(Samples.path("user-configs/pooler-64.configmap.yaml"), root);
    assertThat(checked.resources()).isEmpty();
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("nodeType=controller", "--node-label");
  }

  @Test
  void aMisspeltSelectorNeverWidensTheFileToEveryNode() {
    Checked checked =
        Checked.text(
            host,
            "poolconfig-a",
            "{\"pools\": {\"shared\": {\"cpus\": 1}}, \"nodeselector\": {\"a\": \"b\"}}");
    assertThat(checked.resources()).isEmpty();
    assertThat(checked.errors()).singleElement().asString().contains("write nodeSelector");
  }

  private Checked check(String pools, String... more) {
    // One pair of the two is enough, and an unquoted true is text.
    return Checked.text(
        host,
        "poolconfig-a.yaml",
        "pools: {" + pools + "}\nnodeSelector: {fast: true, rack: 7}",
        Stream.concat(Stream.of("--node-label", "fast=true"), Stream.of(more))
            .toArray(String[]::new));
  }

  private static Map<String, String> variables(Checked checked) {
    return checked.json().get("answer", "envs").textFields();
  }
}
