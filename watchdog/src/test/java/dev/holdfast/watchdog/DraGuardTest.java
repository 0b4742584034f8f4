package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.FakeDraDriver;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A DRA driver, over real sockets. */
@EnabledOnOs(OS.LINUX)
@Execution(ExecutionMode.CONCURRENT)
class DraGuardTest {
  private static final String DRIVER = "gpu.vendor.io";
  private static final String GUARDED = "dra:" + DRIVER;
  private static final String GPU = "vendor.io/gpu";

  private GuardedNode node;

  @BeforeEach
  void setUp(@TempDir Path root) throws IOException {
    node = new GuardedNode(root);
    node.variables.put("WATCHDOG_EXPECT", GUARDED);
    node.variables.put("WATCHDOG_DELETE_PODS", GUARDED + "=vendor/app=driver");
    node.api.addPod("driver-pod");
    publish("a", 1, 1, 2);
  }

  @AfterEach
  void tearDown() {
    node.close();
  }

  @Test
  void slicesMayBeAwayForTheGraceAndThenThePodIsDeleted() throws IOException {
    startWithDriver();
    node.api.slices().clear();
    awaitDevices(0);
    node.skip(Duration.ofSeconds(60));
    publish("a", 1, 1, 2);
    awaitDevices(2);
    node.skip(Duration.ofMinutes(5));
    assertThat(node.api.reasons()).isEmpty();

    node.api.slices().clear();
    awaitDevices(0);
    node.skip(Duration.ofMinutes(2));
    assertThat(node.await("ResourceLost")).contains(GUARDED, "no ResourceSlice", "expected 2");
    node.await("PluginRestarted");
    assertThat(node.deletions()).hasSize(1);
    publish("a", 1, 1, 2);
    node.await("ResourceRestored");
    assertThat(node.api.requests())
        .filteredOn(request -> request.contains("resourceslices"))
        .allMatch(request -> request.startsWith("GET") && request.contains("spec.nodeName=node-1"));
  }

  @Test
  void aDriverThatGoesWhileItsSlicesStayHasItsPodDeleted() throws IOException {
    try (FakeDraDriver _ = new FakeDraDriver(node.registry, DRIVER)) {
      node.start();
      awaitDevices(2);
    }
    node.skipTo("PluginRestarted");
    assertThat(node.await("PluginDown")).contains(GUARDED, "does not answer", "Node 2");
  }

  @Test
  void anEmptyRegistryUnderAWrongRootDirDeletesNothing() throws IOException {
    Files.delete(node.kubelet.podResourcesSocket());
    node.start();
    awaitDevices(2);
    node.skip(Duration.ofMinutes(10));
    assertThat(node.await("PluginDegraded")).contains("kubelet.rootDir");
    assertThat(node.api.reasons()).containsExactly("PluginDegraded");
    assertThat(node.deletions()).isEmpty();
  }

  @Test
  void onlyACompletePoolOfTheNewestGenerationCounts() throws IOException {
    startWithDriver();
    publish("b", 2, 2, 1);
    awaitDevices(0);
    assertThat(node.status()).contains("lacks some of its slices");
    publish("c", 2, 2, 0);
    awaitDevices(1);
    assertThat(node.skipTo("DevicesMissing")).contains("1 healthy device, fewer than the 2");
    node.skip(Duration.ofMinutes(10));
    assertThat(node.deletions()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"403, dra-rbac.yaml", "404, from 1.34"})
  void slicesThatCannotBeReadAreUnknownAndNeverMissing(int code, String advice) throws IOException {
    node.variables.putAll(
        Map.of("WATCHDOG_EXPECT", GUARDED + "=2", "WATCHDOG_STARTUP_GRACE", "0s"));
    IntStream.range(0, 20).forEach(_ -> node.api.refuseNext("resourceslices", code, ""));
    node.own(new FakeDraDriver(node.registry, DRIVER));
    node.start();
    Wait.until("the refusal", () -> node.status().contains(advice));
    node.skip(Duration.ofMinutes(3));
    assertThat(node.await("ResourceLost")).contains(advice, "Node unknown");
    assertThat(node.deletions()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({DRIVER + ", 0", "absent.vendor.io, 2"})
  void aNameThatADriverOnThisNodeServesIsNotExpectedOfTheKubelet(String driver, int expected)
      throws IOException {
    node.variables.putAll(
        Map.of("WATCHDOG_EXPECT", GUARDED + "," + GPU + "=2", "WATCHDOG_STARTUP_GRACE", "0s"));
    node.api.deviceClasses().put(FakeDraDriver.deviceClass(driver, GPU));
    startWithDriver();
    Wait.until("the classes", () -> !node.status().contains("deviceclasses"));
    node.skip(Duration.ofMinutes(3));
    assertThat(node.metrics()).contains(GPU + "\",view=\"expected\"} " + expected);
    assertThat(node.metrics().contains("reason=\"ResourceLost\"")).isEqualTo(expected > 0);
  }

  @Test
  void withoutAnEntryNothingOfDraIsAsked() throws IOException {
    node.variables.keySet().removeAll(List.of("WATCHDOG_EXPECT", "WATCHDOG_DELETE_PODS"));
    node.start();
    assertThat(node.api.requests())
        .isNotEmpty()
        .noneMatch(request -> request.contains("resource.k8s.io"));
  }

  private void startWithDriver() throws IOException {
    node.own(new FakeDraDriver(node.registry, DRIVER));
    node.start();
    awaitDevices(2);
  }

  private void publish(String slice, int generation, int slices, int devices) {
    node.api.slices().put(FakeDraDriver.slice(slice, DRIVER, generation, slices, devices));
  }

  private void awaitDevices(int count) {
    Wait.until(
        count + " devices", () -> node.metrics().contains(GUARDED + "\",view=\"node\"} " + count));
  }
}
