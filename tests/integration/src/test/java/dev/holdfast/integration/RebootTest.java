package dev.holdfast.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.boot.Boot;
import dev.holdfast.boot.Settings;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.FakeRuntime;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.reboot.BootReports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** holdfast-boot with the plugin and the watchdog, over real sockets. */
@EnabledOnOs(OS.LINUX)
class RebootTest {
  private static final String DPDK = "intel.com/dpdk";
  private static final String ROCE = "nvidia.com/roce";
  private static final String CPUS = "nokia.k8s.io/exclusive-a";
  private static final String RDMA = "rdma/a";
  private static final String VF2 = "0000:d8:01.2";
  private static final String VF3 = "0000:d8:01.3";

  private final UnixRpc rpc = new UnixRpc();
  private FakeNode node;
  private FakeKubelet kubelet;
  private Boot boot;
  private Thread running;

  @BeforeEach
  void setUp(@TempDir Path root) throws IOException {
    node = new FakeNode(root, 4);
    kubelet = node.kubelet;
    node.writeConfig("sriov.json", SriovConfigs.dpdkAndRoce());
    node.writeConfig("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 10, "ens24np0")));
    node.writeConfig(
        "poolconfig-a.yaml",
        "{pools: {exclusive-a: {cpus: '1,3', hyperThreadingPolicy: multiThreaded}}}");
  }

  @AfterEach
  void tearDown() throws InterruptedException {
    boot.stop();
    running.join();
    node.close();
    rpc.close();
  }

  @Test
  void containersThatItHasAdmittedArePinned() throws IOException {
    String shared = "nokia.k8s.io/shared";
    Path socket = node.root.resolve("nri.sock");
    node.writeConfig(
        "poolconfig-a.yaml",
        "pools: {default: {cpus: 0}, shared: {cpus: 4-5}, exclusive-a: {cpus: '1,3'}}");
    node.variables.putAll(
        Map.of("HOLDFAST_CPU_PINNING", "true", "HOLDFAST_NRI_SOCKET", socket.toString()));
    start();
    kubelet.admit("holder", DPDK, VF2);
    reboot(() -> {});
    Wait.until("the shared pool", () -> kubelet.healthy(shared) == 2000);
    ContainerAllocateResponse exclusive = kubelet.admit("exclusive", CPUS, "1", "3");
    ContainerAllocateResponse part =
        kubelet.admit(
            "shared",
            shared,
            IntStream.range(1700, 2000).mapToObj(Integer::toString).toArray(String[]::new));
    try (FakeRuntime runtime = new FakeRuntime(socket)) {
      runtime.start();
      node.launchPrograms();
      Wait.until("the plugin", () -> runtime.registrations() > 0);
      assertThat(runtime.run("exclusive", exclusive)).isEqualTo("1,3");
      assertThat(runtime.run("shared", part)).isEqualTo("4-5");
      assertThat(runtime.cpu("shared").getQuota().getValue()).isEqualTo(30_000);
    }
  }

  @ParameterizedTest(name = "CDI {0}")
  @ValueSource(booleans = {false, true})
  void podsWaitAndNewOnesGetThePluginsOwnAnswers(boolean cdi) throws IOException {
    node.pluginArguments.add("--use-cdi=" + cdi);
    start();
    String[] vfs = {"0000:3b:00.1", "0000:3b:00.2"};
    ContainerAllocateResponse real = kubelet.allocate(ROCE, vfs);
    ContainerAllocateResponse shared = kubelet.allocate(RDMA, "4", "5");
    kubelet.admit("holder", DPDK, VF2);
    Path deviceInfo = node.root.resolve("devinfo/intel.com-dpdk-" + VF2 + "-device.json");
    String content = Files.readString(deviceInfo);
    List<String> specs = Directories.names(node.root.resolve("cdi"));

    reboot(() -> {});
    assertThat(deviceInfo).hasContent(content);
    assertThat(kubelet.refusesStart(DPDK, VF2))
        .get()
        .asString()
        .contains("holdfast-boot is waiting");
    assertThat(kubelet.admit("shared", RDMA, "4", "5")).isEqualTo(shared);
    ContainerAllocateResponse stored = kubelet.admit("new", ROCE, vfs);
    assertThat(Set.copyOf(stored.getDevicesList())).isEqualTo(Set.copyOf(real.getDevicesList()));
    assertThat(stored.toBuilder().clearDevices().build())
        .isEqualTo(real.toBuilder().clearDevices().build());
    assertThat(
            kubelet.admit("cpus", CPUS, "1", "3").getEnvsMap().get("EXCLUSIVE_CPUS").split(",", -1))
        .containsExactlyInAnyOrder("1", "3", "9", "11");

    node.launchPrograms();
    assertThat(awaitEvent("PodsKept")).contains(DPDK + " (1 pod)");
    for (String resource : List.of(DPDK, ROCE, RDMA, CPUS)) {
      Wait.until(
          "containers to start without the plugin",
          () -> !kubelet.options(resource).getPreStartRequired());
    }
    assertThat(Directories.names(node.root.resolve("cdi")))
        .isEqualTo(specs)
        .hasSizeGreaterThanOrEqualTo(cdi ? 3 : 0);
    assertThat(node.api.events()).noneMatch(event -> event.get("type").text().equals("Warning"));
    // A kill in the middle of a registration acts as a decoy, whatever came before.
    AtomicInteger seen = new AtomicInteger();
    Wait.until(
        "the registrations to end",
        Duration.ofSeconds(1),
        () -> {
          int count = kubelet.registrations(DPDK).size() + kubelet.registrations(RDMA).size();
          return seen.getAndSet(count) == count;
        });
    node.plugin.destroyForcibly();
    Wait.until("the loss to be noticed", () -> kubelet.healthy(DPDK) + kubelet.healthy(RDMA) == 0);
  }

  @Test
  void onlyTheContainersWhoseDevicesHaveChangedAreBlockedAlsoAfterARestart() throws IOException {
    start();
    kubelet.admit("moved", DPDK, VF2);
    kubelet.admit("cpu", CPUS, "1");
    kubelet.admit("fine", RDMA, "0");
    reboot(() -> {
      node.host.function(VF2).iommuGroup(22).unplug();
      node.host.function(VF3).iommuGroup(21).unplug();
      Map.of(1, "1,2", 2, "1,2", 9, "9,10", 10, "9,10")
          .forEach((cpu, core) ->
              node.host.write(
                  "/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list", core));
    });
    node.launchPrograms();
    Wait.until("the shared pool", () -> kubelet.refusesStart(RDMA, "0").isEmpty());
    assertThat(kubelet.healthy(DPDK)).isEqualTo(2);
    assertThat(kubelet.refusesStart(DPDK, VF2))
        .get()
        .asString()
        .contains("holdfast-boot is waiting");

    Stream.of(VF2, VF3).forEach(vf -> node.host.function(vf).plug());
    Wait.until(
        "the Warning",
        () ->
            node.api.events().stream()
                .map(event -> event.get("message").text())
                .anyMatch(text ->
                    text.contains("delete the pod default/moved")
                        && text.contains("delete the pod default/cpu")));

    node.endPrograms();
    node.writeConfig("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 10, "ens25np0")));
    kubelet.restart();
    node.launchPrograms();
    Wait.until("the plugin", () -> kubelet.serves(DPDK, 1) && kubelet.serves(RDMA, 10));
    assertThat(kubelet.devices(DPDK))
        .as("the other VF has the stale pod's node")
        .extracting(ListedDevice::getId)
        .containsExactly(VF2);
    assertThat(kubelet.refusesStart(DPDK, VF2))
        .get()
        .asString()
        .contains("/dev/vfio/21", "delete the pod");
    assertThat(kubelet.refusesStart(RDMA, "0"))
        .as("a pod that has passed, after a change of the config")
        .isEmpty();

    kubelet.release("moved");
    kubelet.release("cpu");
    Wait.until(
        "the alert to end",
        () ->
            !kubelet.options(DPDK).getPreStartRequired()
                && !node.get("/metrics").contains("stale_allocation"));
  }

  @Test
  void aPodWhoseVfIsLateDelaysNoNeighbourAndStaysAdmitted() throws IOException {
    start();
    kubelet.admit("late", DPDK, VF2);
    kubelet.admit("neighbour", DPDK, VF3);
    reboot(() -> node.host.function(VF2).unplug());
    node.launchPrograms();
    Wait.until("the neighbour", () -> kubelet.refusesStart(DPDK, VF3).isEmpty());
    assertThat(kubelet.refusesStart(DPDK, VF2)).get().asString().contains(VF2 + ", which is gone");
    assertThat(kubelet.healthy(DPDK)).isEqualTo(2);
    node.host.function(VF2).plug();
    Wait.until("the late pod", () -> !kubelet.options(DPDK).getPreStartRequired());
    assertThat(node.api.reasons()).doesNotContain("StaleAllocation", "DevicesMissing");
  }

  @Test
  void aPoolWhoseDevicesAreAllWithheldForStalePodsIsTakenOver() throws IOException {
    start();
    kubelet.admit("one", DPDK, VF2);
    kubelet.admit("other", DPDK, VF3);
    reboot(() -> node.host.function(VF2).swapIommuGroups(node.host.function(VF3)));
    node.launchPrograms();
    assertThat(awaitEvent("StaleAllocation")).contains("default/one", "default/other");
    Wait.until("holdfast-boot to exit", () -> !running.isAlive());
    assertThat(kubelet.healthy(DPDK)).isZero();
  }

  @Test
  void aSharedSlotThatHasLeftTheListStartsWithItsNeighbour() throws IOException {
    start();
    kubelet.admit("high", RDMA, "9");
    node.writeConfig("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 2, "ens24np0")));
    Wait.until("the smaller pool", () -> kubelet.serves(RDMA, 2));
    kubelet.admit("low", RDMA, "0");
    reboot(() -> {});
    node.launchPrograms();
    Wait.until(
        "the handover",
        () -> kubelet.serves(RDMA, 2) && !kubelet.options(RDMA).getPreStartRequired());
    assertThat(node.api.reasons()).doesNotContain("StaleAllocation", "ResourceLost");
  }

  @Test
  void aPoolThatHasLeftTheConfigIsDroppedAndReported() throws IOException {
    start();
    kubelet.admit("holder", RDMA, "0");
    reboot(() -> Trees.delete(node.root.resolve("config/rdma.json")));
    node.launchPrograms();
    assertThat(awaitEvent("BootIncomplete")).contains(RDMA, "has left the config");
    assertThat(kubelet.healthy(RDMA)).isZero();
  }

  @Test
  void aStopForAShutdownIsCoveredAndAnUninstallIsNot() throws Exception {
    start();
    kubelet.admit("holder", DPDK, VF2);
    node.plugin.destroy();
    node.plugin.waitFor();
    // The second reboot finds holdfast-boot's own list in the checkpoint.
    for (int reboots = 0; reboots < 2; reboots++) {
      reboot(() -> {});
      kubelet.stop();
      boot.stop();
      running.join();
    }
    kubelet.start();
    node.launchPrograms();
    Wait.until("the plugin", () -> kubelet.serves(DPDK, 2));
    node.plugin.destroy();
    node.plugin.waitFor();
    Trees.delete(BootReport.directory(kubelet.pluginDir()));
    try (OtherPlugin old =
        new OtherPlugin(kubelet.pluginDir().resolve("old.sock"), DPDK, List.of(VF2, VF3))) {
      Wait.until("the loss", () -> kubelet.healthy(DPDK) == 0);
      old.register();
      Wait.until(
          "the old plugin", () -> Checkpoint.healthyCounts(kubelet.pluginDir()).get(DPDK) == 2);
      node.halt();
    }
    startBoot();
    running.join();
    assertThat(BootReport.read(kubelet.pluginDir()).orElseThrow().resources()).isEmpty();
  }

  @Test
  void theFilesOfFormatVersionOneOpen() throws Exception {
    start();
    kubelet.admit("holder", DPDK, VF2);
    node.halt();
    Path state = node.root.resolve("state");
    copySample("pools.json", state);
    startBoot();
    Wait.until(
        "the lists",
        () -> kubelet.healthy("rdma/hca_shared_devices_a") == 1000 && kubelet.healthy(DPDK) == 2);
    assertThat(kubelet.allocate(DPDK, VF3).getDevicesList())
        .anyMatch(device -> device.getHostPath().equals("/dev/vfio/22"));
    boot.stop();
    running.join();

    copySample("report.json", BootReport.directory(kubelet.pluginDir()));
    copySample("reboot.json", state);
    copySample("boot.json", state);
    assertThat(BootReport.read(kubelet.pluginDir()).orElseThrow().resources())
        .containsExactly(Map.entry(DPDK, new BootReport.Resource(2, BootReport.State.HANDED_OVER)));
    assertThat(
            new BootReports(
                    NodePaths.from(new Environment(node.variables)),
                    new StateFile(state, "boot.json"))
                .covered())
        .as("reported already")
        .isEmpty();
    node.launchPrograms();
    Wait.until("the plugin", () -> kubelet.serves(DPDK, 2) && kubelet.serves(CPUS, 2));
    assertThat(kubelet.refusesStart(DPDK, VF2)).isEmpty();
  }

  private static void copySample(String name, Path directory) throws IOException {
    Files.copy(
        Samples.path("state-v1/" + name),
        directory.resolve(name),
        StandardCopyOption.REPLACE_EXISTING);
  }

  private void start() throws IOException {
    node.start();
    Wait.until(
        "the stored pools",
        () ->
            Files.readString(node.root.resolve("state/pools.json")).contains(CPUS)
                && kubelet.serves(CPUS, 2));
  }

  private void reboot(Runnable whileDown) {
    node.halt();
    whileDown.run();
    startBoot();
    Wait.until(
        "the lists",
        () -> Stream.of(DPDK, ROCE, RDMA, CPUS).allMatch(name -> kubelet.healthy(name) > 0));
  }

  private void startBoot() {
    boot = new Boot(Settings.from(new Environment(node.variables)), "", new MonotonicClock());
    running = Thread.ofPlatform().start(() -> Unchecked.run(() -> boot.run(rpc, kubelet::start)));
  }

  private String awaitEvent(String reason) {
    Wait.until(reason, () -> node.api.reasons().contains(reason));
    return node.api.events().stream()
        .filter(event -> event.get("reason").text().equals(reason))
        .findFirst()
        .orElseThrow()
        .get("message")
        .text();
  }
}
