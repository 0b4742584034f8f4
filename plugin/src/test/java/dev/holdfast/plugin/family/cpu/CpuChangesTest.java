package dev.holdfast.plugin.family.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.PodDevices;
import dev.holdfast.plugin.InventoryFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CpuChangesTest {
  private static final String A = "nokia.k8s.io/exclusive-a";
  private static final String B = "nokia.k8s.io/exclusive-b";
  private static final String SHARED = "nokia.k8s.io/shared";
  private static final String ONLINE = "/sys/devices/system/cpu/online";

  @AutoClose private InventoryFixture rig;

  @BeforeEach
  void node(@TempDir Path root) {
    rig = new InventoryFixture(root);
  }

  @Test
  void labelsChooseTheFileAndOutlastARestart() {
    rig.write("poolconfig-a.yaml", "pools: {exclusive-a: {cpus: 1}}\nnodeSelector: {role: a}");
    rig.write("poolconfig-b.yaml", "pools: {exclusive-a: {cpus: 2-3}}\nnodeSelector: {role: b}");
    rig.start();
    assertThat(rig.snapshot.awaitsLabels()).isTrue();
    assertThat(rig.resources()).isEmpty();

    label("a");
    assertThat(rig.healthy(A)).containsExactly("1");
    label("b");
    assertThat(rig.healthy(A)).containsExactly("2", "3");

    rig.start();
    assertThat(rig.snapshot.awaitsLabels()).isFalse();
    assertThat(rig.healthy(A)).containsExactly("2", "3");
    assertThat(rig.problems()).isEmpty();
  }

  @Test
  void aLoneFileWithoutASelectorNeedsNoLabels() {
    rig.write("cpu.yaml", "pools: {exclusive-a: {cpus: 1}}");
    rig.start();
    assertThat(rig.snapshot.awaitsLabels()).isFalse();
    assertThat(rig.healthy(A)).containsExactly("1");
  }

  @Test
  void besideSelectiveFilesOneWithoutASelectorIsNeverChosen() {
    rig.write("poolconfig-a.yaml", "pools: {exclusive-a: {cpus: 1}}");
    rig.write("poolconfig-b.yaml", "pools: {exclusive-b: {cpus: 2}}\nnodeSelector: {role: b}");
    rig.start();
    label("other");
    assertThat(rig.resources()).isEmpty();
    assertThat(rig.problems())
        .anyMatch(problem -> problem.contains("poolconfig-a.yaml: is never chosen"));
  }

  @Test
  void theFirstMatchThatCpuSetterSeesWinsWhateverElseIsBroken() {
    rig.write("a.yaml", "pools: {exclusive-a: {cpus: 1}}\nnodeSelector: {role: a}");
    rig.write("poolconfig-0.yaml", "pools: {");
    rig.write("poolconfig-1.yaml", "pools: {exclusive-a: {cpus: 2}}\nnodeSelector: {role: a}");
    rig.write("poolconfig-2.yaml", "pools: {exclusive-a: {cpus: 3}}\nnodeSelector: {role: a}");
    rig.start();
    label("a");
    assertThat(rig.healthy(A)).containsExactly("2");
  }

  @Test
  void anOfflineCpuIsUnhealthyUntilItReturns() {
    start("exclusive-a: {cpus: 13-16}");
    assertThat(rig.unhealthy(A)).containsExactly("16");
    rig.host.write(ONLINE, "0-13,15");
    rig.settle();
    assertThat(rig.unhealthy(A)).containsExactly("14", "16");
    rig.host.write(ONLINE, "0-15");
    rig.settle();
    assertThat(rig.healthy(A)).containsExactly("13", "14", "15");
  }

  @Test
  void aSharedPoolOffersOnlyTheMillicoresThatAreOnline() {
    start("shared: {cpus: 14-15}");
    rig.host.write(ONLINE, "0-14");
    rig.settle();
    assertThat(rig.healthy(SHARED)).hasSize(1000);
    assertThat(rig.unhealthy(SHARED)).hasSize(1000);
    assertThat(rig.pool(SHARED).shortfall()).contains("CPU 15");
    rig.host.write(ONLINE, "0-13");
    rig.settle();
    assertThat(rig.unhealthy(SHARED)).hasSize(2000);
  }

  @Test
  void theTopologyIsNotReadAgainWhileTheSameCpusAreOnline() {
    start("exclusive-a: {cpus: 5}");
    rig.host.write("/sys/devices/system/node/node1/cpulist", "unreadable");
    rig.settle();
    assertThat(rig.problems()).noneMatch(problem -> problem.contains("cannot read"));
    rig.host.write(ONLINE, "0-14");
    rig.settle();
    assertThat(rig.problems())
        .anyMatch(problem -> problem.contains("cannot read the CPU topology"));
    assertThat(rig.healthy(A)).containsExactly("5");
  }

  @Test
  void aHeldCpuMovedToAnotherPoolIsWithheldUntilFree() {
    start("exclusive-a: {cpus: 1-2}, exclusive-b: {cpus: 3}");
    rig.holdings.add(new PodDevices(A, List.of("2"), "ns/dpdk", "main"));
    change("exclusive-a: {cpus: 1}, exclusive-b: {cpus: 2-3}");
    assertThat(rig.healthy(B)).containsExactly("3");
    assertThat(rig.pool(B).shortfall()).contains("CPU 2", "ns/dpdk");
    rig.holdings.clear();
    rig.settle();
    assertThat(rig.healthy(B)).containsExactly("2", "3");
  }

  @Test
  void aHeldSiblingStaysOutOfTheSharedPoolUntilFree() throws IOException {
    start("exclusive-a: {cpus: 2, hyperThreadingPolicy: multiThreaded}, shared: {cpus: 1}");
    rig.holdings.add(new PodDevices(A, List.of("2"), "ns/dpdk", "main"));
    change("exclusive-a: {cpus: 2}, shared: {cpus: '1,10'}");
    assertThat(rig.healthy(SHARED)).hasSize(1000);
    assertThat(rig.pool(SHARED).allocate(List.of("0")).envs()).containsEntry("SHARED_CPUS", "1");
    rig.holdings.clear();
    rig.settle();
    assertThat(rig.pool(SHARED).allocate(List.of("1999")).envs())
        .containsEntry("SHARED_CPUS", "1,10");
  }

  private void label(String role) {
    rig.inventory.setLabels(Map.of("role", role));
    rig.scan();
  }

  private void start(String pools) {
    rig.write("poolconfig-a.yaml", "pools: {" + pools + "}");
    rig.start();
  }

  private void change(String pools) {
    rig.write("poolconfig-a.yaml", "pools: {" + pools + "}");
    rig.pass(Duration.ofSeconds(10));
  }
}
