package dev.holdfast.plugin.family.cpu;

import static org.assertj.core.api.Assertions.assertThat;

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

  @AutoClose private InventoryFixture fixture;

  @BeforeEach
  void node(@TempDir Path root) {
    fixture = new InventoryFixture(root);
  }

  @Test
  void labelsChooseTheFileAndOutlastARestart() {
    fixture.write("poolconfig-a.yaml", "pools: {exclusive-a: {cpus: 1}}\nnodeSelector: {role: a}");
    fixture.write(
        "poolconfig-b.yaml", "pools: {exclusive-a: {cpus: 2-3}}\nnodeSelector: {role: b}");
    fixture.start();
    assertThat(fixture.snapshot.awaitsLabels()).isTrue();
    assertThat(fixture.resources()).isEmpty();

    label("a");
    assertThat(fixture.healthy(A)).containsExactly("1");
    label("b");
    assertThat(fixture.healthy(A)).containsExactly("2", "3");

    fixture.start();
    assertThat(fixture.snapshot.awaitsLabels()).isFalse();
    assertThat(fixture.healthy(A)).containsExactly("2", "3");
    assertThat(fixture.problems()).isEmpty();
  }

  @Test
  void aLoneFileWithoutASelectorNeedsNoLabels() {
    fixture.write("cpu.yaml", "pools: {exclusive-a: {cpus: 1}}");
    fixture.start();
    assertThat(fixture.snapshot.awaitsLabels()).isFalse();
    assertThat(fixture.healthy(A)).containsExactly("1");
  }

  @Test
  void besideSelectiveFilesOneWithoutASelectorIsNeverChosen() {
    fixture.write("poolconfig-a.yaml", "pools: {exclusive-a: {cpus: 1}}");
    fixture.write("poolconfig-b.yaml", "pools: {exclusive-b: {cpus: 2}}\nnodeSelector: {role: b}");
    fixture.start();
    label("other");
    assertThat(fixture.resources()).isEmpty();
    assertThat(fixture.problems())
        .anyMatch(problem -> problem.contains("poolconfig-a.yaml: is never chosen"));
  }

  @Test
  void theFirstMatchThatCpuSetterSeesWinsWhateverElseIsBroken() {
    fixture.write("a.yaml", "pools: {exclusive-a: {cpus: 1}}\nnodeSelector: {role: a}");
    fixture.write("poolconfig-0.yaml", "pools: {");
    fixture.write("poolconfig-1.yaml", "pools: {exclusive-a: {cpus: 2}}\nnodeSelector: {role: a}");
    fixture.write("poolconfig-2.yaml", "pools: {exclusive-a: {cpus: 3}}\nnodeSelector: {role: a}");
    fixture.start();
    label("a");
    assertThat(fixture.healthy(A)).containsExactly("2");
  }

  @Test
  void anOfflineCpuIsUnhealthyUntilItReturns() {
    start("exclusive-a: {cpus: 13-16}");
    assertThat(fixture.unhealthy(A)).containsExactly("16");
    fixture.host.write(ONLINE, "0-13,15");
    fixture.settle();
    assertThat(fixture.unhealthy(A)).containsExactly("14", "16");
    fixture.host.write(ONLINE, "0-15");
    fixture.settle();
    assertThat(fixture.healthy(A)).containsExactly("13", "14", "15");
  }

  @Test
  void aSharedPoolOffersOnlyTheMillicoresThatAreOnline() {
    start("shared: {cpus: 14-15}");
    fixture.host.write(ONLINE, "0-14");
    fixture.settle();
    assertThat(fixture.healthy(SHARED)).hasSize(1000);
    assertThat(fixture.unhealthy(SHARED)).hasSize(1000);
    assertThat(fixture.pool(SHARED).shortfall()).contains("CPU 15");
    fixture.host.write(ONLINE, "0-13");
    fixture.settle();
    assertThat(fixture.unhealthy(SHARED)).hasSize(2000);
  }

  @Test
  void theTopologyIsNotReadAgainWhileTheSameCpusAreOnline() {
    start("exclusive-a: {cpus: 5}");
    fixture.host.write("/sys/devices/system/node/node1/cpulist", "unreadable");
    fixture.settle();
    assertThat(fixture.problems()).noneMatch(problem -> problem.contains("cannot read"));
    fixture.host.write(ONLINE, "0-14");
    fixture.settle();
    assertThat(fixture.problems())
        .anyMatch(problem -> problem.contains("cannot read the CPU topology"));
    assertThat(fixture.healthy(A)).containsExactly("5");
  }

  @Test
  void aHeldCpuMovedToAnotherPoolIsWithheldUntilFree() {
    start("exclusive-a: {cpus: 1-2}, exclusive-b: {cpus: 3}");
    fixture.hold("ns/dpdk", A, "2");
    change("exclusive-a: {cpus: 1}, exclusive-b: {cpus: 2-3}");
    assertThat(fixture.healthy(B)).containsExactly("3");
    assertThat(fixture.pool(B).shortfall()).contains("CPU 2", "ns/dpdk");
    fixture.holdings.clear();
    fixture.settle();
    assertThat(fixture.healthy(B)).containsExactly("2", "3");
  }

  @Test
  void aHeldSiblingStaysOutOfTheSharedPoolUntilFree() throws IOException {
    start("exclusive-a: {cpus: 2, hyperThreadingPolicy: multiThreaded}, shared: {cpus: 1}");
    fixture.hold("ns/dpdk", A, "2");
    change("exclusive-a: {cpus: 2}, shared: {cpus: '1,10'}");
    assertThat(fixture.healthy(SHARED)).hasSize(1000);
    assertThat(fixture.pool(SHARED).allocate(List.of("0")).envs())
        .containsEntry("SHARED_CPUS", "1");
    fixture.holdings.clear();
    fixture.settle();
    assertThat(fixture.pool(SHARED).allocate(List.of("1999")).envs())
        .containsEntry("SHARED_CPUS", "1,10");
  }

  private void label(String role) {
    fixture.inventory.config().setLabels(Map.of("role", role));
    fixture.scan();
  }

  private void start(String pools) {
    fixture.write("poolconfig-a.yaml", "pools: {" + pools + "}");
    fixture.start();
  }

  private void change(String pools) {
    fixture.write("poolconfig-a.yaml", "pools: {" + pools + "}");
    fixture.pass(Duration.ofSeconds(10));
  }
}
