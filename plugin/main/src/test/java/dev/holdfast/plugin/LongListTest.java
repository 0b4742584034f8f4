package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A shared pool of 12 CPUs, of which pods hold the last 8. */
@EnabledOnOs(OS.LINUX)
class LongListTest {
  private static final String SHARED = "nokia.k8s.io/shared";
  private static final String A = "rdma/a";
  private static final List<String> HELD =
      IntStream.range(4000, 12_000).mapToObj(Integer::toString).toList();

  private static final Duration SLOW = Duration.ofMillis(600);

  @TempDir Path node;
  private FakeKubelet kubelet;
  private RunningPlugin plugin;
  private final List<List<String>> lists = new CopyOnWriteArrayList<>();

  @BeforeEach
  void fillThePool() throws IOException {
    FakeHost.standard(node.resolve("host"), 4).cpus(2, 4);
    configure("2-13");
    AtomicFiles.replace(
        node.resolve("config/rdma.json"),
        RdmaConfigs.file(RdmaConfigs.pool("a", 10, "ens24np0")),
        "rw-r--r--",
        false);
    kubelet = new FakeKubelet(node);
    kubelet.start();
    plugin = new RunningPlugin(node, "pod", kubelet, Map.of());
    Wait.until("the pools", () -> kubelet.healthy(SHARED) == 12_000 && kubelet.healthy(A) == 10);
    assertThat(kubelet.lists(SHARED)).as("lists while nothing is held").isEqualTo(1);
  }

  /** Only the plugin's measurement has Unhealthy devices. */
  private void awaitMeasurement(Duration kubeletTakes) {
    AtomicInteger probes = new AtomicInteger();
    for (String resource : List.of(A, SHARED)) {
      kubelet.onList(
          resource,
          list -> {
            if (list.getLast().getHealth().equals("Unhealthy")) {
              probes.incrementAndGet();
              LockSupport.parkNanos(kubeletTakes.toNanos());
            }
          });
    }
    kubelet.admit("holder", SHARED, HELD.toArray(String[]::new));
    Wait.until("the measurement", () -> probes.get() > 0 && isWhole());
    kubelet.onList(
        SHARED,
        list -> {
          if (list.getLast().getHealth().equals("Healthy")) {
            lists.add(list.stream().map(ListedDevice::getId).toList());
          }
        });
  }

  @AfterEach
  void stop() {
    plugin.close();
    kubelet.close();
  }

  @ConcurrentTest
  void aRestartedKubeletGetsTheListInStepsWithTheHeldIdsFirst() {
    awaitMeasurement(SLOW);
    kubelet.restart();
    Wait.until("the pools", () -> kubelet.serves(SHARED, 12_000) && kubelet.serves(A, 10));
    assertThat(lists.getFirst()).hasSizeBetween(1, 1000).isSubsetOf(HELD);
    assertThat(lists).extracting(List::size).isSorted();
    Wait.until("the status to show no more steps", () -> !plugin.status(SHARED).getListing());
  }

  @ConcurrentTest
  void aKubeletThatKnowsTheIdsGetsThemAtOnce() {
    awaitMeasurement(SLOW);
    kubelet.cutStream(SHARED);
    Wait.until("the pool", () -> !lists.isEmpty() && kubelet.serves(SHARED, 12_000));
    assertThat(lists).extracting(List::size).containsOnly(12_000);
  }

  @ConcurrentTest
  void aStepTakesNoIdAwayWhenThePoolGrows() throws IOException {
    awaitMeasurement(SLOW);
    configure("0-15");
    plugin.reload();
    Wait.until("the larger pool", () -> kubelet.serves(SHARED, 16_000));
    assertThat(lists.getFirst()).hasSizeBetween(12_001, 13_000);
  }

  @ConcurrentTest
  void theFirstStepHasAllIdsOfAPodWithAnInitContainer() {
    awaitMeasurement(SLOW);
    String[] ids = IntStream.range(2000, 4000).mapToObj(Integer::toString).toArray(String[]::new);
    kubelet.admitWithInitContainer("two", SHARED, ids);
    kubelet.restart();
    Wait.until("the pool", () -> kubelet.serves(SHARED, 12_000));
    assertThat(lists.getFirst()).containsExactlyInAnyOrder(ids);
  }

  @Test
  void aQuickKubeletGetsTheListAtOnce() {
    awaitMeasurement(Duration.ZERO);
    kubelet.restart();
    Wait.until("the pool", () -> kubelet.serves(SHARED, 12_000));
    assertThat(lists).extracting(List::size).containsOnly(12_000);
  }

  @ConcurrentTest
  void aRestartThatWouldTakeMinutesIsReportedBeforehand() {
    awaitMeasurement(SLOW);
    assertThat(plugin.status().getFaultsList()).isEmpty();
    kubelet.hold(
        "large",
        "vendor.example/units",
        IntStream.range(0, 60_000).mapToObj(Integer::toString).toArray(String[]::new));
    Wait.until("the fault", () -> plugin.status().getFaultsCount() > 0);
    assertThat(plugin.status().getFaults(0).getKind()).isEqualTo(NodeFault.Kind.SLOW_KUBELET);
    assertThat(plugin.status().getFaults(0).getDetail())
        .contains("about 2 minutes", "ResourceHealthStatusMessage");
  }

  private void configure(String cpus) throws IOException {
    AtomicFiles.replace(
        node.resolve("config/poolconfig-a.yaml"),
        "pools: {shared: {cpus: '" + cpus + "'}}",
        "rw-r--r--",
        false);
  }

  @ConcurrentTest
  void aMeasurementThatANewPodHasSpoiltIsRepeated() {
    AtomicBoolean spoilt = new AtomicBoolean();
    for (String resource : List.of(A, SHARED)) {
      kubelet.onList(
          resource,
          _ -> {
            if (!spoilt.getAndSet(true)) {
              kubelet.hold("new", SHARED, "0");
            }
          });
    }
    kubelet.admit("holder", SHARED, HELD.toArray(String[]::new));
    Wait.until("the first measurement", () -> spoilt.get() && isWhole());
    awaitMeasurement(SLOW);
    kubelet.restart();
    Wait.until("the pool", () -> kubelet.serves(SHARED, 12_000));
    assertThat(lists).hasSizeGreaterThan(1);
  }

  private boolean isWhole() {
    return plugin.status().getResourcesList().stream().noneMatch(ResourceStatus::getListing);
  }
}
