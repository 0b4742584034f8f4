package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.proto.control.Role;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * A VF or an exclusive CPU passes to another pool only on evidence. The whole plugin, on real
 * sockets.
 */
@EnabledOnOs(OS.LINUX)
class ExclusiveDevicesTest {
  private static final String VF = "0000:d8:01.0";
  private static final String OLD = "intel.com/old";
  private static final String NEW = "intel.com/new";

  @TempDir Path node;
  private FakeHost host;
  private FakeKubelet kubelet;
  private final Deque<RunningPlugin> plugins = new ArrayDeque<>();

  @BeforeEach
  void makeNode() {
    host = FakeHost.standard(node.resolve("host"), 4);
    kubelet = new FakeKubelet(node);
    kubelet.start();
  }

  @AfterEach
  void stop() {
    plugins.forEach(RunningPlugin::close);
    kubelet.close();
  }

  @ConcurrentTest
  void anInitContainersVfIsWithheldWithNoStoredStateAndOfferedOnceItsPodHasGone() {
    kubelet.holdUnlisted("job", OLD, Map.of(), VF);
    RunningPlugin plugin = start("a", vfPool("new"), Map.of());
    assertThat(plugin.status(NEW).getShortfall()).contains("uid-job", "holds it as " + OLD);
    assertThat(plugin.status(NEW).getHealthy()).isZero();
    kubelet.release("job");
    await().atMost(Duration.ofMinutes(1)).until(() -> kubelet.serves(NEW, 1));
  }

  @ConcurrentTest
  void aCpusHolderIsKnownByItsAnswerWithNoStoredState() {
    kubelet.holdUnlisted(
        "job", "nokia.k8s.io/exclusive-old", Map.of("EXCLUSIVE_CPUS", "2,10"), "2");
    start("a", "pools: {exclusive-new: {cpus: '9-10'}}", Map.of());
    await().until(() -> kubelet.serves("nokia.k8s.io/exclusive-new", 1));
    assertThat(kubelet.devices("nokia.k8s.io/exclusive-new"))
        .extracting(ListedDevice::getId)
        .containsExactly("9");
  }

  @ConcurrentTest
  void aSiblingThatAContainerHasUnderTheSameNameIsWithheld() {
    kubelet.holdUnlisted("job", "nokia.k8s.io/exclusive", Map.of("EXCLUSIVE_CPUS", "2,10"), "2");
    start("a", "pools: {exclusive: {cpus: '2,10'}}", Map.of());
    await().until(() -> kubelet.serves("nokia.k8s.io/exclusive", 1));
    assertThat(kubelet.devices("nokia.k8s.io/exclusive"))
        .extracting(ListedDevice::getId)
        .containsExactly("2");
  }

  @ConcurrentTest
  void allocateRefusesAVfThatWasTakenUnderAnotherNameAndItLeavesTheList() {
    RunningPlugin plugin = start("a", vfPool("new"), Map.of());
    await().until(() -> kubelet.serves(NEW, 1));
    kubelet.hold("job", OLD, VF);
    assertThatThrownBy(() -> kubelet.allocate(NEW, VF))
        .hasMessageContaining("holds " + VF + " as " + OLD);
    await()
        .until(
            () -> kubelet.healthy(NEW) == 0 && plugin.status(NEW).getAllocateObstacle().isEmpty());
    await().until(() -> plugin.status(NEW).getShortfall().contains("default/job"));
  }

  @ConcurrentTest
  void aRenamedPoolWaitsForTheOldPodToGo() {
    RunningPlugin old = start("a", vfPool("old"), Map.of());
    await().until(() -> kubelet.serves(OLD, 1));
    RunningPlugin next = start("b", vfPool("new"), Map.of());
    next.attachWatchdog();
    await()
        .until(() ->
            next.status().getReady()
                && next.status(NEW)
                    .getShortfall()
                    .contains("the old Holdfast pod may still offer it"));
    assertThat(kubelet.healthy(NEW)).isZero();
    old.close();
    await().until(() -> kubelet.serves(NEW, 1));
  }

  @ConcurrentTest
  void aPoolThatKeepsItsNameKeepsItsVfThroughAHandover() {
    start("a", vfPool("old"), Map.of());
    await().until(() -> kubelet.serves(OLD, 1));
    RunningPlugin next = start("b", vfPool("old"), Map.of());
    assertThat(next.status(OLD).getHealthy()).isEqualTo(1);
  }

  @ConcurrentTest
  void twoReleasesBothServeAndAVfGoesToOnlyOne() {
    start("a", vfPool("old"), Map.of("HOLDFAST_RELEASE", "ns/first"));
    await().until(() -> kubelet.serves(OLD, 1));
    RunningPlugin second =
        start("b", vfPool("new").replace("#0", "#0-1"), Map.of("HOLDFAST_RELEASE", "ns/second"));
    assertThat(second.status(NEW).getShortfall()).contains(VF, "still lists it as " + OLD);
    kubelet.restart();
    await().until(() -> kubelet.serves(OLD, 1) && kubelet.healthy(NEW) >= 1);
    assertThat(plugins).allMatch(plugin -> plugin.status().getRole() == Role.ROLE_OWNER);
  }

  @ConcurrentTest
  void theKubeletIsSteeredToWholeIommuGroupsAndAwayFromTakenOnes() {
    List<String> vfs = IntStream.range(0, 4).mapToObj(i -> "0000:d8:01." + i).toList();
    for (int i = 0; i < 4; i++) {
      host.function(vfs.get(i)).iommuGroup(50 + i % 2).bind("vfio-pci");
    }
    start("a", vfPool("new").replace("#0", ""), Map.of());
    await().until(() -> kubelet.serves(NEW, 4));
    assertThat(kubelet.preferred(NEW, 2, vfs.toArray(String[]::new)))
        .containsExactly(vfs.get(0), vfs.get(2));
    kubelet.admit("first", NEW, vfs.get(0));
    assertThat(kubelet.preferred(NEW, 1, vfs.get(2), vfs.get(3))).containsExactly(vfs.get(3));
    await().until(() -> kubelet.serves(NEW, 3));
    kubelet.release("first");
    await().atMost(Duration.ofMinutes(1)).until(() -> kubelet.serves(NEW, 4));
  }

  @ConcurrentTest
  void preStartIsRequiredOnlyWhileAnAnswerIsStale() {
    RunningPlugin plugin = start("a", vfPool("new").replace("#0", "#2-3"), Map.of());
    await().until(() -> kubelet.serves(NEW, 2));
    kubelet.admit("job", NEW, "0000:d8:01.2");
    assertThat(kubelet.options(NEW).getPreStartRequired()).isFalse();
    host.function("0000:d8:01.2").swapIommuGroups(host.function("0000:d8:01.3"));
    await()
        .until(
            () -> kubelet.refusesStart(NEW, "0000:d8:01.2").isPresent() && kubelet.serves(NEW, 1));
    await()
        .until(() ->
            plugin.status().getFaultsList().toString().contains("delete the pod default/job"));
    kubelet.release("job");
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> kubelet.serves(NEW, 2) && !kubelet.options(NEW).getPreStartRequired());
  }

  @ConcurrentTest
  void aDamagedCheckpointIsWrittenAgain() throws IOException {
    start("a", vfPool("new"), Map.of());
    await().until(() -> kubelet.serves(NEW, 1));
    Path file = kubelet.pluginDir().resolve(Checkpoint.FILE);
    await().until(() -> Files.readString(file).contains(VF));
    Files.writeString(file, "{");
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.readString(file).contains(VF));
  }

  private RunningPlugin start(String pod, String config, Map<String, String> variables) {
    Path file = node.resolve(pod + "/poolconfig-a");
    Unchecked.run(() -> AtomicFiles.replace(file, config, "rw-r--r--", false));
    plugins.push(new RunningPlugin(node, pod, kubelet, variables, "--config", file.toString()));
    return plugins.getFirst();
  }

  private static String vfPool(String name) {
    return "{\"resourceList\": [{\"resourceName\": \""
        + name
        + "\", \"selectors\": {\"pfNames\": [\"ens1f0#0\"]}}]}";
  }
}
