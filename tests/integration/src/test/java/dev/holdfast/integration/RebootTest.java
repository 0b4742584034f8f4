package dev.holdfast.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.boot.Boot;
import dev.holdfast.boot.Settings;
import dev.holdfast.common.boot.BootId;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.deviceplugin.DeviceSpec;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.FakeRuntime;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.reboot.BootReports;
import dev.holdfast.watchdog.reboot.Cover;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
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
    String[] vfs = {"0000:3b:00.2", "0000:3b:00.1"};
    ContainerAllocateResponse real = kubelet.allocate(ROCE, vfs);
    ContainerAllocateResponse shared = kubelet.allocate(RDMA, "4", "5");
    ContainerAllocateResponse cpus = kubelet.allocate(CPUS, "3", "1");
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
    assertThat(kubelet.admit("new", ROCE, vfs)).isEqualTo(real);
    assertThat(kubelet.admit("cpus", CPUS, "3", "1")).isEqualTo(cpus);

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
  void twoUsbDevicesGetTheirOwnPathsAsFromThePlugin() throws IOException {
    String radio = "example.com/radio";
    node.host.usb("1-1", "1a86", "7523", 4).serial("B").node(0, "ttyUSB0");
    node.host.usb("1-2", "1a86", "7523", 5).serial("A").node(0, "ttyUSB1");
    String group = "{usb: [{vendor: 1a86, product: '7523', serial: %s, nodes: {tty: /dev/radio}}]}";
    node.writeConfig(
        "usb.yaml",
        "{domain: example.com, devices: [{name: radio, groups: ["
            + group.replace("%s", "A")
            + ", "
            + group.replace("%s", "B")
            + "]}]}");
    start();
    Wait.until(
        "the radios",
        () ->
            kubelet.serves(radio, 2)
                && Files.readString(node.root.resolve("state/pools.json")).contains(radio));
    String[] ids =
        kubelet.devices(radio).reversed().stream().map(ListedDevice::getId).toArray(String[]::new);
    ContainerAllocateResponse real = kubelet.allocate(radio, ids);
    assertThat(real.getDevicesList())
        .extracting(DeviceSpec::getContainerPath)
        .contains("/dev/radio", "/dev/radio1");
    reboot(() -> {});
    Wait.until("the list", () -> kubelet.healthy(radio) == 2);
    assertThat(kubelet.allocate(radio, ids)).isEqualTo(real);
  }

  @Test
  void aStopForAShutdownIsCoveredWhateverTheClockSaysAndAnUninstallIsNot() throws Exception {
    node.variables.put("HOLDFAST_POD_UID", "holdfast-pod");
    Path pod = Files.createDirectories(node.root.resolve("pods/holdfast-pod"));
    Files.createDirectories(node.root.resolve("pods/uid-holder"));
    start();
    kubelet.admit("holder", DPDK, VF2);
    node.plugin.destroy();
    node.plugin.waitFor();
    for (int hours : new int[] {1, -1}) {
      FileTime stepped = FileTime.from(Instant.now().plus(Duration.ofHours(hours)));
      reboot(() ->
          Unchecked.run(() ->
              Files.setLastModifiedTime(kubelet.pluginDir().resolve(Checkpoint.FILE), stepped)));
      kubelet.stop();
      boot.stop();
      running.join();
    }

    Trees.delete(pod);
    startBoot();
    running.join();
    BootReport report = BootReport.read(kubelet.pluginDir()).orElseThrow();
    assertThat(report.resources()).isEmpty();
    assertThat(report.uncovered()).containsExactly(DPDK);
  }

  @Test
  void withoutThePodsUidAStoppedPluginsPoolsAreCoveredOnlyForTheirHolders() throws Exception {
    start();
    kubelet.admit("holder", DPDK, VF2);
    node.plugin.destroy();
    node.plugin.waitFor();
    node.halt();
    startBoot();
    Wait.until("the list", () -> kubelet.healthy(DPDK) == 2);
    assertThat(BootReport.read(kubelet.pluginDir()).orElseThrow().resources())
        .containsOnlyKeys(DPDK);
  }

  @Test
  void aPodThatIsBoundToAnIdleNodeDuringItsRebootWaits() throws IOException {
    start();
    reboot(() -> {});
    kubelet.admit("new", DPDK, VF2);
    assertThat(kubelet.refusesStart(DPDK, VF2)).isPresent();
    node.launchPrograms();
    Wait.until("the plugin", () -> kubelet.refusesStart(DPDK, VF2).isEmpty() && !running.isAlive());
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
    assertThat(
            Json.parse(
                    kubelet
                        .allocate(DPDK, VF3, VF2)
                        .getEnvsOrThrow("PCIDEVICE_INTEL_COM_DPDK_INFO"))
                .fields())
        .containsOnlyKeys(VF2, VF3);
    boot.stop();
    running.join();

    copySample("report.json", BootReport.directory(kubelet.pluginDir()));
    copySample("reboot.json", state);
    copySample("boot.json", state);
    assertThat(BootReport.read(kubelet.pluginDir()).orElseThrow().resources())
        .containsExactly(
            Map.entry(DPDK, new BootReport.Resource(2, List.of(), BootReport.State.HANDED_OVER)));
    assertThat(
            new BootReports(
                    NodePaths.from(new Environment(node.variables)),
                    "a later boot",
                    new StateFile(state, "boot.json"),
                    () -> {})
                .cover(DPDK))
        .as("reported already")
        .isEqualTo(Cover.OFF);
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
    boot =
        new Boot(
            Settings.from(new Environment(node.variables)),
            Unchecked.get(BootId::read),
            "",
            new MonotonicClock());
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
