package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Trees;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The plugin reports each fault of the node for as long as it lasts. On real sockets. */
@EnabledOnOs(OS.LINUX)
class NodeChecksTest {
  private static final String VF = "0000:d8:01.0";
  private static final String POOL = "intel.com/vf";

  @TempDir Path node;
  private FakeHost host;
  private FakeKubelet kubelet;
  private Path deviceInfo;
  private final Deque<RunningPlugin> plugins = new ArrayDeque<>();

  @BeforeEach
  void makeNode() throws IOException {
    host = FakeHost.standard(node.resolve("host"), 4);
    deviceInfo = node.resolve("devinfo/intel.com-vf-" + VF + "-device.json");
    AtomicFiles.replace(
        node.resolve("config/sriov.json"),
        "{\"resourceList\": [{\"resourceName\": \"vf\", \"selectors\": {\"pfNames\":"
            + " [\"ens1f0#0\"]}}]}",
        "rw-r--r--",
        false);
    kubelet = new FakeKubelet(node);
    kubelet.start();
  }

  @AfterEach
  void stop() {
    plugins.forEach(RunningPlugin::close);
    kubelet.close();
  }

  @ConcurrentTest
  void aDirectoryThatAllocateNeedsIsTriedBeforeAnyPodAsks() throws IOException {
    Files.createFile(node.resolve("devinfo"));
    RunningPlugin plugin = start("a", Map.of());
    assertThat(plugin.status(POOL).getAllocateObstacle())
        .contains("cannot write in " + node.resolve("devinfo"));
    Files.delete(node.resolve("devinfo"));
    await().until(() -> plugin.status(POOL).getAllocateObstacle().isEmpty());
    assertThat(kubelet.serves(POOL, 1)).isTrue();
  }

  @ConcurrentTest
  void anAllocateThatFailsIsRepeatedUntilItWorks() throws IOException {
    RunningPlugin plugin = serving();
    Files.delete(deviceInfo);
    Files.createDirectories(deviceInfo.resolve("in-the-way"));
    assertThat(kubelet.serves(POOL, 1)).isFalse();
    await()
        .during(Duration.ofSeconds(3))
        .until(() -> plugin.status(POOL).getAllocateObstacle().contains("Is a directory"));
    Trees.delete(deviceInfo);
    await().until(() -> plugin.status(POOL).getAllocateObstacle().isEmpty());
    assertThat(plugin.status(POOL).getAllocationErrors()).isEqualTo(1);
  }

  @ConcurrentTest
  void theMultusFileOfAHeldVfIsWrittenAgain() throws IOException {
    serving();
    String content = Files.readString(deviceInfo);
    kubelet.hold("job", POOL, VF);
    Files.delete(deviceInfo);
    await().until(() -> Files.exists(deviceInfo));
    assertThat(deviceInfo).hasContent(content);
  }

  @ConcurrentTest
  void stateThatCannotBeStoredIsAFaultUntilItIsStored() throws IOException {
    Files.createFile(node.resolve("state"));
    RunningPlugin plugin = serving();
    await().until(() -> faults(plugin).contains("STATE_NOT_STORED"));
    Files.delete(node.resolve("state"));
    await()
        .until(() -> faults(plugin).isEmpty() && Files.exists(node.resolve("state/handover.lock")));
    assertThat(node.resolve("state/hardware.json")).content().contains(VF);
    assertThat(node.resolve("state/config.json")).content().contains("resourceList");
    assertThat(start("b", Map.of()).status().getRole()).isEqualTo(Role.ROLE_STANDBY);
  }

  @ConcurrentTest
  void aMissingMountIsNamed() {
    RunningPlugin plugin =
        start("a", Map.of("HOLDFAST_HOST_ROOT", node.resolve("hots").toString()));
    assertThat(faults(plugin)).contains("HOST_MOUNT_MISSING", node.resolve("hots/sys").toString());
  }

  @ConcurrentTest
  void aReadThatBlocksIsAStalledScan() {
    RunningPlugin plugin = serving();
    host.block("/proc/1/net/route");
    await().until(() -> faults(plugin).contains("SCAN_STALLED"));
  }

  @ConcurrentTest
  void aScanThatDoesNotReturnIsAFault() throws Exception {
    RunningPlugin plugin = serving();
    Path checkpoint = kubelet.pluginDir().resolve(Checkpoint.FILE);
    // The inventory's thread opens this itself, when the directory of the Multus files has changed.
    new FakeHost(kubelet.pluginDir()).block(Checkpoint.FILE);
    Files.delete(deviceInfo);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> faults(plugin).contains("SCAN_STALLED the last one has not finished"));
    // A watchdog at rest asks for the status only when a pulse says that it has changed.
    AtomicInteger changes = new AtomicInteger();
    plugin.attachWatchdog(pulse -> changes.addAndGet(pulse.getChanged() ? 1 : 0));
    await().until(() -> changes.get() > 1);

    try (OutputStream _ = Files.newOutputStream(checkpoint)) {
      Files.delete(checkpoint);
    }
    await().until(() -> faults(plugin).isEmpty());
  }

  @ConcurrentTest
  void aNewPodThatFindsNoDeviceLeavesTheResourceToTheOldOne() {
    serving();
    Path bare = FakeHost.standard(node.resolve("bare"), 0).root();
    RunningPlugin next = start("b", Map.of("HOLDFAST_HOST_ROOT", bare.toString()));
    next.attachWatchdog();
    await().during(Duration.ofSeconds(1)).until(() -> next.status().getRole() == Role.ROLE_STANDBY);
    assertThat(next.status().getTakeoverObstacle()).contains("no healthy device for " + POOL);
    assertThat(next.status().getReady()).isFalse();
  }

  @ConcurrentTest
  void aReleaseLeavesAnothersCdiSpecsAloneFromAFileOfFormatVersionOne() throws IOException {
    Files.copy(
        Samples.path("state-v1/cdi.json"),
        Files.createDirectories(node.resolve("state/releases/ns_other")).resolve("cdi.json"));
    Path others =
        Files.createFile(
            Files.createDirectories(node.resolve("cdi"))
                .resolve("holdfast-of-another-release.json"));
    Path stale = Files.createFile(node.resolve("cdi/holdfast-stale.json"));
    plugins.push(new RunningPlugin(node, "a", kubelet, Map.of(), "--use-cdi"));
    assertThat(others).exists();
    assertThat(stale).doesNotExist();
  }

  private RunningPlugin serving() {
    RunningPlugin plugin = start("a", Map.of());
    await().until(() -> kubelet.serves(POOL, 1));
    return plugin;
  }

  private RunningPlugin start(String pod, Map<String, String> variables) {
    plugins.push(new RunningPlugin(node, pod, kubelet, variables));
    return plugins.getFirst();
  }

  private static String faults(RunningPlugin plugin) {
    return plugin.status().getFaultsList().stream()
        .map(fault -> fault.getKind().name() + " " + fault.getDetail())
        .collect(Collectors.joining());
  }
}
