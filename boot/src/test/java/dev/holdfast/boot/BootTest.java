package dev.holdfast.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.boot.BootId;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReport.State;
import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.core.model.AnswerPart;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.reboot.StoredPools;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.proto.deviceplugin.NumaNode;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.NotifySocket;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Another vendor's plugin and the cases with nothing to do, over real sockets. */
@EnabledOnOs(OS.LINUX)
class BootTest {
  private static final String GPU = "vendor.io/gpu";

  @TempDir Path root;
  private final UnixRpc rpc = new UnixRpc();
  private final InstantSource realTime = new MonotonicClock();
  private final List<OtherPlugin> plugins = new ArrayList<>();
  private volatile Duration skipped = Duration.ZERO;
  private FakeKubelet kubelet;
  private Map<String, String> variables;
  private Boot boot;
  private Thread running;

  @BeforeEach
  void holdThreeOfFourAndGoDown() {
    kubelet = new FakeKubelet(root);
    variables = NodeVariables.of(root, kubelet);
    variables.put("HOLDFAST_BOOT_RESOURCES", GPU + "=gpu.sock");
    kubelet.start();
    try (OtherPlugin _ = OtherPlugin.serving(kubelet.pluginDir().resolve("gpu.sock"), GPU, 4)) {
      Wait.until("its list", () -> kubelet.healthy(GPU) == 4);
      kubelet.admit("one", GPU, "0");
      kubelet.admit("two", GPU, "1", "2");
      kubelet.stop();
    }
  }

  @AfterEach
  void tearDown() throws InterruptedException {
    if (running != null) {
      boot.stop();
      running.join();
    }
    plugins.forEach(OtherPlugin::close);
    kubelet.close();
    rpc.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"gpu.sock", "registry"})
  void heldDevicesAreListedUntilThePluginTakesOverAndItsNextLossIsNoticed(String socket)
      throws IOException {
    variables.put("HOLDFAST_BOOT_RESOURCES", GPU + "=" + socket);
    start(3);
    assertThat(kubelet.devices(GPU))
        .extracting(ListedDevice::getId)
        .containsExactlyInAnyOrder("0", "1", "2");
    assertThat(kubelet.refusesStart(GPU, "0"))
        .get()
        .asString()
        .contains("waiting for the plugin of " + GPU);
    kubelet.restart();
    Wait.until("a list for the new kubelet", () -> kubelet.healthy(GPU) == 3);

    OtherPlugin plugin =
        socket.equals("registry")
            ? new OtherPlugin(
                Files.createDirectories(root.resolve("plugins_registry")).resolve("x.sock"),
                GPU,
                OtherPlugin.numbered(4))
            : OtherPlugin.serving(kubelet.pluginDir().resolve(socket), GPU, 4);
    plugins.add(plugin);
    if (socket.equals("registry")) {
      plugin.listen();
    }
    assertThat(awaitEnd(Duration.ofSeconds(1))).isEqualTo(State.HANDED_OVER);
    assertThat(kubelet.serves(GPU, 4)).isTrue();
    assertThat(kubelet.refusesStart(GPU, "0")).isEmpty();
    assertThat(Directories.names(kubelet.pluginDir())).noneMatch(SocketNames::isLink);
    plugin.endStreams();
    Wait.until("the loss to be noticed", () -> kubelet.healthy(GPU) == 0);
  }

  @Test
  void theDevicesOfADeletedPodGoToANewOneWithTheAnswerThatTheyHad() {
    start(3);
    assertThat(kubelet.preferred(GPU, 2, "0", "1", "2")).containsExactlyInAnyOrder("1", "2");
    assertThat(kubelet.allocate(GPU, "2", "1").getEnvsMap())
        .containsEntry("OTHER_PLUGIN_IDS", "1,2");
    assertThatThrownBy(() -> kubelet.allocate(GPU, "1"))
        .hasMessageContaining("until its plugin has registered");
  }

  @Test
  void itGivesUpAndLeavesNoCountThatNobodyServes() {
    start(3);
    giveAPodItsToken();
    assertThat(awaitEnd(Duration.ofMinutes(5))).isEqualTo(State.TIMED_OUT);
    Wait.until("the count to fall", () -> kubelet.healthy(GPU) == 0);
  }

  @ParameterizedTest(name = "{0} devices")
  @CsvSource({"4, UNCONFIRMED", "3, TIMED_OUT"})
  void aPluginWhoseSocketIsMisspeltKeepsItsDevices(int devices, State outcome) throws IOException {
    Path checkpoint = kubelet.pluginDir().resolve(Checkpoint.FILE);
    if (devices == 3) {
      Files.writeString(checkpoint, Files.readString(checkpoint).replace(",\"3\"", ""));
    }
    start(3);
    plugins.add(OtherPlugin.serving(kubelet.pluginDir().resolve("gpu-0.sock"), GPU, devices));
    Wait.until("its list", () -> kubelet.serves(GPU, devices));
    giveAPodItsToken();
    assertThat(awaitEnd(Duration.ofMinutes(1))).isEqualTo(outcome);
    Wait.holds("its devices", Duration.ofMillis(500), () -> kubelet.serves(GPU, devices));
  }

  @Test
  void numaNodesComeFromTheCheckpoint() throws IOException {
    Path checkpoint = kubelet.pluginDir().resolve(Checkpoint.FILE);
    Files.writeString(
        checkpoint,
        Files.readString(checkpoint).replace("{\"-1\":[\"0\"]}", "{\"0\":[\"0\"],\"1\":[\"0\"]}"));
    start(3);
    assertThat(kubelet.devices(GPU))
        .allSatisfy(device -> {
          assertThat(device.hasTopology()).isEqualTo(device.getId().equals("0"));
          assertThat(device.getTopology().getNodesList().stream().map(NumaNode::getId).sorted())
              .isEqualTo(device.hasTopology() ? List.of(0L, 1L) : List.of());
        });
  }

  @ParameterizedTest(name = "{0} to {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          (?s).*                         | ''
          (?s)(.{80}).*                  | $1
          PodDeviceEntries               | Entries
          '\\{"-1":(\\["0"])}'           | $1
          '"-1"'                         | '"x"'
          '"AllocResp":"'                | '"AllocResp":"!'
          """)
  void aDamagedOrUnknownCheckpointIsReportedAndLeftAlone(String from, String to) throws Exception {
    Path checkpoint = kubelet.pluginDir().resolve(Checkpoint.FILE);
    String damaged = Files.readString(checkpoint).replaceFirst(from, to);
    Files.writeString(checkpoint, damaged);
    assertExitsAtOnce();
    assertThat(report().skipped())
        .contains(checkpoint.toString(), "damaged or in an unknown format");
    assertThat(checkpoint).hasContent(damaged);
  }

  @Test
  void withNothingHeldOrARunningKubeletOrNoCheckpointItExits() throws Exception {
    variables.put("HOLDFAST_BOOT_RESOURCES", "vendor.io/other=x.sock, a typo");
    assertExitsAtOnce();
    BootReport first = report();
    assertThat(first.resources()).isEmpty();
    assertThat(first.problem()).contains("HOLDFAST_BOOT_RESOURCES", "a typo");

    variables.put("HOLDFAST_BOOT_RESOURCES", GPU + "=gpu.sock");
    kubelet.start();
    assertExitsAtOnce();
    assertThat(report()).isEqualTo(first);

    variables.put("HOLDFAST_PLUGIN_DIR", root.resolve("wrong").toString());
    assertExitsAtOnce();
    assertThat(root.resolve("wrong")).doesNotExist();
  }

  @Test
  void aStoredFileNameCannotLeadOutOfTheDeviceInfoDirectory() {
    Map<String, String> files =
        Map.of("../x-device.json", "bad", "a.b-c-0000:d8:01.2-device.json", "good");
    new StateFile(root.resolve("state"), StoredPools.FILE)
        .write(
            new StoredPools(
                    Map.of(
                        GPU,
                        List.of(
                            new StoredPools.Offer(
                                1,
                                List.of(),
                                -1,
                                new AnswerPart(ContainerAllocation.EMPTY, Map.of()),
                                false,
                                files))))
                .toJson());
    start(3);
    assertThat(root.resolve("devinfo/a.b-c-0000:d8:01.2-device.json")).hasContent("good");
    assertThat(root.resolve("x-device.json")).doesNotExist();
  }

  @Test
  void theTimeoutRunsOnlyOnceTheKubeletHasAdmittedAPod() {
    start(3);
    skipped = Duration.ofDays(1);
    Wait.holds("the list", Duration.ofSeconds(1), () -> kubelet.healthy(GPU) == 3);
    assertThat(kubelet.refusesStart(GPU, "0")).isPresent();
    assertThat(awaitEnd(Duration.ofMinutes(5))).isEqualTo(State.TIMED_OUT);
  }

  @Test
  void aCheckpointThatLacksItsListIsNoSignOfAnotherPlugin() {
    kubelet.setIgnoringLists(true);
    start(0);
    Wait.until("its list", () -> kubelet.lists(GPU) > 1);
    Wait.holds(
        "its wait",
        Duration.ofSeconds(1),
        () -> {
          skipped = skipped.plusMinutes(1);
          return running.isAlive();
        });
  }

  @ParameterizedTest(name = "pods/uid-two{0}")
  @CsvSource({
    "-deleted, 1",
    "/volumes/kubernetes.io~projected, 1",
    "/volumes/kubernetes.io~projected/kube-api-access, 3",
    "/volumes, 3"
  })
  void theDevicesOfAPodThatHasEndedDrawNoNewPod(String left, int listed) throws IOException {
    Files.createDirectories(root.resolve("pods/uid-one"));
    Files.createDirectories(root.resolve("pods/uid-two" + left));
    start(listed);
    assertThat(report().resources().get(GPU).pods()).isEqualTo(listed == 1 ? 1 : 2);
  }

  @ParameterizedTest(name = "without {0}")
  @CsvSource({
    "uid-two/volumes/kubernetes.io~projected/access, vendor.io/gpu (1 pod) have ended",
    "uid-two, ''",
    "uid-other, ''"
  })
  void aPodThatTheKubeletHasRefusedIsReportedAndADeletedOneIsNot(String removed, String problem)
      throws IOException {
    for (String uid : List.of("uid-one", "uid-two", "uid-other")) {
      Files.createDirectories(
          root.resolve("pods/" + uid + "/volumes/kubernetes.io~projected/access"));
    }
    start(3);
    Trees.delete(root.resolve("pods/" + removed));
    plugins.add(OtherPlugin.serving(kubelet.pluginDir().resolve("gpu.sock"), GPU, 4));
    assertThat(awaitEnd(Duration.ofSeconds(1))).isEqualTo(State.HANDED_OVER);
    assertThat(report().problem()).contains(problem);
    assertThat(report().problem().isEmpty()).isEqualTo(problem.isEmpty());
    assertThat(report().resources().get(GPU).podUids())
        .isEqualTo(
            removed.startsWith("uid-two") ? List.of("uid-one") : List.of("uid-one", "uid-two"));
  }

  @Test
  void aKubeletThatWasThereFirstIsReportedWithTheCure() throws Exception {
    kubelet.start();
    assertExitsAtOnce();
    assertThat(report().bootId()).isEqualTo(BootId.read());
    assertThat(report().skipped()).contains("Before=");
  }

  @Test
  void aPoolWhoseAnswersCannotBeJoinedGivesOnlySingleDevices() {
    List<StoredPools.Offer> offers =
        Stream.of("a", "b")
            .map(id ->
                new StoredPools.Offer(
                    0,
                    List.of(id),
                    -1,
                    new AnswerPart(
                        ContainerAllocation.EMPTY.withEnvs(Map.of("COUNT", "1", "ID", id)),
                        Map.of()),
                    true,
                    Map.of()))
            .toList();
    new StateFile(root.resolve("state"), StoredPools.FILE)
        .write(new StoredPools(Map.of(GPU, offers)).toJson());
    start(5);
    assertThat(kubelet.allocate(GPU, "a").getEnvsMap()).containsEntry("ID", "a");
    assertThatThrownBy(() -> kubelet.allocate(GPU, "a", "b")).hasMessageContaining("no answer");
  }

  private void giveAPodItsToken() {
    Unchecked.run(() ->
        AtomicFiles.replace(
            root.resolve("pods/any/volumes/kubernetes.io~projected/access/token"),
            "",
            "rw-------",
            false));
  }

  private void assertExitsAtOnce() throws InterruptedException {
    String address = "holdfast-test-" + System.nanoTime();
    variables.put("NOTIFY_SOCKET", "@" + address);
    int before = kubelet.registrations(GPU).size();
    try (NotifySocket systemd = new NotifySocket("\0" + address)) {
      assertThat(Main.run(List.of(), variables, System.out, System.err)).isZero();
      systemd.awaitReady();
    }
    assertThat(kubelet.registrations(GPU)).hasSize(before);
  }

  private void start(int listed) {
    boot =
        new Boot(
            Settings.from(new Environment(variables)),
            "this-boot",
            "",
            () -> realTime.instant().plus(skipped));
    running = Thread.ofPlatform().start(() -> Unchecked.run(() -> boot.run(rpc, kubelet::start)));
    Wait.until("the held devices", () -> kubelet.healthy(GPU) == listed);
  }

  private State awaitEnd(Duration step) {
    Wait.until(
        "its exit",
        () -> {
          skipped = skipped.plus(step);
          return !running.isAlive();
        });
    return report().resources().get(GPU).state();
  }

  private BootReport report() {
    return BootReport.read(kubelet.pluginDir()).orElseThrow();
  }
}
