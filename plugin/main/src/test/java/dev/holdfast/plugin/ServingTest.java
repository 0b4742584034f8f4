package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.ExitRequest;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.ReregisterRequest;
import dev.holdfast.proto.control.Role;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The whole plugin against a fake kubelet, over real sockets. */
@EnabledOnOs(OS.LINUX)
class ServingTest {
  private static final String A = "rdma/a";

  @TempDir Path node;
  private FakeHost host;
  private FakeKubelet kubelet;
  private final Deque<RunningPlugin> plugins = new ArrayDeque<>();

  @BeforeEach
  void makeNode() {
    host = FakeHost.standard(node.resolve("host"), 4);
    kubelet = new FakeKubelet(node);
    configure(RdmaConfigs.file(RdmaConfigs.pool("a", 10, "ens24np0")));
  }

  @AfterEach
  void stop() {
    plugins.forEach(RunningPlugin::close);
    kubelet.close();
  }

  @ConcurrentTest
  void aServerThatWasStartedWhileTheKubeletWasDownIsTheOneRegistered() throws IOException {
    serving();
    Optional<String> spare = Directories.identity(stopKubeletAndAwaitSpare());

    kubelet.start();
    awaitServed();
    Path socket = kubelet.pluginDir().resolve(kubelet.registrations(A).getLast().getEndpoint());
    assertThat(Directories.identity(socket)).isPresent().isEqualTo(spare);

    stopKubeletAndAwaitSpare();
    plugins.pop().close();
    assertThat(socket).doesNotExist();
    assertThat(kubelet.pluginDir().resolve(SocketNames.SPARE_DIRECTORY)).doesNotExist();
  }

  @ConcurrentTest
  void aSpareServerWhoseSocketWasDeletedIsReplaced() throws IOException {
    serving();
    Trees.delete(stopKubeletAndAwaitSpare().getParent());

    kubelet.start();
    awaitServed();
  }

  @ConcurrentTest
  void theSpareSocketOfAKilledPluginIsRemoved() throws IOException {
    Path spares = Files.createDirectory(kubelet.pluginDir().resolve(SocketNames.SPARE_DIRECTORY));
    Path dead = spares.resolve(SocketNames.ours("0badc0de", 1));
    try (ServerSocketChannel socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      socket.bind(UnixDomainSocketAddress.of(dead));
    }

    serving();
    assertThat(dead).doesNotExist();
  }

  private Path stopKubeletAndAwaitSpare() throws IOException {
    kubelet.stop();
    Path spares = kubelet.pluginDir().resolve(SocketNames.SPARE_DIRECTORY);
    Wait.until("a spare server", () -> SocketNames.live(spares).size() == 1);
    return SocketNames.live(spares).getFirst();
  }

  @ConcurrentTest
  void registersOnceOnANewSocketWithEachKubelet() {
    RunningPlugin plugin = serving();
    for (int i = 0; i < 5; i++) {
      kubelet.restart();
      awaitServed();
      plugin.control.wake(Nothing.getDefaultInstance());
    }
    assertThat(plugin.status(A).getRegistration()).isEqualTo(6);
    assertThat(plugin.status(A).getCause()).isEqualTo(Cause.CAUSE_KUBELET_RESTARTED);
    assertThat(kubelet.registrations(A))
        .extracting(RegisterRequest::getEndpoint)
        .doesNotHaveDuplicates();
  }

  @ConcurrentTest
  void aDeadKubeletSocketIsReportedUntilTheKubeletStarts() throws IOException {
    deadSocket(SocketNames.KUBELET);
    RunningPlugin plugin = start("a", Map.of());
    await().until(() -> plugin.status(A).getObstacle() == Obstacle.OBSTACLE_NO_KUBELET);
    assertThat(plugin.status().getReady()).isFalse();
    kubelet.start();
    awaitServed();
    await().until(() -> plugin.status().getReady());
  }

  @ConcurrentTest
  void readinessOutlastsTheKubelet() {
    RunningPlugin plugin = serving();
    await().until(() -> plugin.status().getReady());
    kubelet.stop();
    await().until(() -> !plugin.status(A).getStreaming());
    assertThat(plugin.status().getReady()).as("Ready latches").isTrue();
  }

  @ConcurrentTest
  void aRefusedRegistrationBacksOffThoughEachAttemptChangesTheDirectory() {
    kubelet.setRefusing(true);
    kubelet.start();
    RunningPlugin plugin = start("a", Map.of());
    // Once the back-off has grown, the count stands still between attempts; in a hot loop it never
    // would.
    AtomicInteger attempts = new AtomicInteger();
    await()
        .pollInterval(Duration.ofMillis(300))
        .until(() -> {
          int now = kubelet.registrations(A).size();
          return attempts.getAndSet(now) == now && now > 3;
        });
    assertThat(plugin.status(A).getObstacleDetail()).contains("not today");
    kubelet.setRefusing(false);
    awaitServed();
  }

  @ConcurrentTest
  void aCutStreamIsRepairedByThePluginAlone() {
    RunningPlugin plugin = serving();
    kubelet.cutStream(A);
    await().until(() -> plugin.status(A).getCause() == Cause.CAUSE_STREAM_ENDED);
    awaitServed();
  }

  @ConcurrentTest
  void aDeletedSocketIsReplacedWithoutALoss() {
    RunningPlugin plugin = serving();
    Trees.delete(kubelet.pluginDir().resolve(plugin.status(A).getSocket()));
    await().until(() -> plugin.status(A).getCause() == Cause.CAUSE_SOCKET_DELETED);
    assertThat(plugin.status(A).getOutageMicros()).isZero();
    awaitServed();
  }

  @ConcurrentTest
  void aRequestToReregisterMustNameTheCurrentRegistration() {
    RunningPlugin plugin = serving();
    OtherPlugin.serving(kubelet.pluginDir().resolve("other.sock"), A, 1).close();
    await().until(() -> kubelet.healthy(A) == 0);
    ReregisterRequest request =
        ReregisterRequest.newBuilder()
            .setResource(A)
            .setInstance(plugin.status().getInstance())
            .setRegistration(1)
            .build();
    assertThat(
            plugin
                .control
                .reregister(request.toBuilder().setInstance("earlier").build())
                .getAccepted())
        .isFalse();
    assertThat(plugin.control.reregister(request).getAccepted()).isTrue();
    awaitServed();
    assertThat(plugin.control.reregister(request).getAccepted()).isFalse();
  }

  @ConcurrentTest
  void aRequestToExitMustNameThisProcess() {
    RunningPlugin plugin = serving();
    plugin.control.exit(ExitRequest.newBuilder().setInstance("earlier").build());
    assertThat(plugin.status().getReady()).isTrue();
    assertThat(plugin.exitRequested.getCount()).isEqualTo(1);
    plugin.control.exit(
        ExitRequest.newBuilder().setInstance(plugin.status().getInstance()).build());
    await().until(() -> plugin.exitRequested.getCount() == 0);
  }

  @ConcurrentTest
  void aListThatChangesWhileDisplacedComesWithARegistration() {
    RunningPlugin plugin = serving();
    OtherPlugin.serving(kubelet.pluginDir().resolve("other.sock"), A, 1).close();
    await().until(() -> kubelet.healthy(A) == 0);
    configure(RdmaConfigs.file(RdmaConfigs.pool("a", 11, "ens24np0")));
    plugin.reload();
    await().until(() -> kubelet.serves(A, 11));
    assertThat(plugin.status(A).getCause()).isEqualTo(Cause.CAUSE_DISPLACED);
  }

  @ConcurrentTest
  void removesOnlyItsOwnDeadSockets() throws IOException {
    kubelet.start();
    deadSocket("holdfast-0123abcd-7.sock");
    deadSocket("vendor.sock");
    RunningPlugin plugin = start("a", Map.of());
    awaitServed();
    plugin.close();
    assertThat(kubelet.sockets()).containsExactly(SocketNames.KUBELET, "vendor.sock");
  }

  @ConcurrentTest
  void anAllocateForAnUnknownIdShowsAnotherPluginsListSoItRegistersAgain() {
    serving();
    int before = kubelet.registrations(A).size();
    assertThatThrownBy(() -> kubelet.allocate(A, "other-0")).hasMessageContaining("has no device");
    Wait.until("a registration", () -> kubelet.registrations(A).size() > before);
  }

  @ParameterizedTest
  @Execution(ExecutionMode.CONCURRENT)
  @ValueSource(strings = {"10", "-1", "01", "", "a\nb"})
  void allocateRefusesAnUnknownId(String id) {
    RunningPlugin plugin = serving();
    assertThatThrownBy(() -> kubelet.allocate(A, "0", id))
        .hasMessageContaining("rdma/a has no device " + Text.quote(id));
    assertThat(plugin.status(A).getAllocationErrors()).isEqualTo(1);
  }

  @ConcurrentTest
  void keepsServingWhileAReadBlocks() {
    RunningPlugin plugin = serving();
    host.block(host.function("0000:3b:00.0").path() + "/net/ens24np0/type");
    plugin.reload();
    await()
        .until(() -> {
          assertThat(kubelet.serves(A, 10)).isTrue();
          return plugin.status().getWarningsList().stream()
              .anyMatch(warning ->
                  warning.contains("0000:3b:00.0 (the read blocks); using what was last read"));
        });
    assertThat(kubelet.serves(A, 10)).isTrue();
    assertThat(kubelet.lists(A)).isEqualTo(1);
  }

  @ConcurrentTest
  void aReloadTouchesOnlyWhatChanged() {
    configure(
        RdmaConfigs.file(
            RdmaConfigs.pool("a", 10, "ens24np0"),
            RdmaConfigs.pool("grown", 1, "ens25np0"),
            RdmaConfigs.pool("gone", 1, "ens30np0")));
    RunningPlugin plugin = serving();
    await().until(() -> plugin.status().getReady());
    configure(
        RdmaConfigs.file(
            RdmaConfigs.pool("added", 3, "ens30np0"),
            RdmaConfigs.pool("a", 10, "ens24np0"),
            RdmaConfigs.pool("grown", 2, "ens25np0")));
    plugin.reload();
    await()
        .until(() ->
            kubelet.serves("rdma/added", 3)
                && kubelet.serves("rdma/grown", 2)
                && kubelet.devices("rdma/gone").isEmpty());
    assertThat(kubelet.lists(A)).isEqualTo(1);
    assertThat(kubelet.registrations("rdma/grown")).hasSize(1);
    await().until(() -> kubelet.sockets().size() == 4);
  }

  @ConcurrentTest
  void theWatchdogIsToldWhetherAPoolWasKeptOrItsAdapterHasMoved() {
    RunningPlugin plugin = serving();
    configure(RdmaConfigs.file(RdmaConfigs.pool("a", 10, "absent0")));
    plugin.reload();
    await().until(() -> plugin.status(A).getServingLastGood());
    assertThat(plugin.status(A).getEmptied()).isFalse();

    configure(RdmaConfigs.file(RdmaConfigs.pool("a", 10, "ens24np0")));
    plugin.reload();
    await().until(() -> !plugin.status(A).getServingLastGood());

    configure(
        RdmaConfigs.file(
            RdmaConfigs.pool("a", 10, "absent0"), RdmaConfigs.pool("b", 10, "ens24np0")));
    plugin.reload();
    await().until(() -> plugin.status(A).getEmptied());
    assertThat(plugin.status(A).getMoved()).isEqualTo(1);
  }

  @ConcurrentTest
  void aHandoverNeverLeavesAllocateWithoutAnAnswer() {
    RunningPlugin old = serving();
    RunningPlugin next = successor();
    assertThat(old.status().getRole()).isEqualTo(Role.ROLE_YIELDING);
    old.close();
    await()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> {
          assertThat(kubelet.serves(A, 10)).isTrue();
          return next.status(A).getRegistration() == 3;
        });
    assertThat(next.status().getRole()).isEqualTo(Role.ROLE_OWNER);
    assertThat(next.status(A).getOutageMicros()).isZero();
  }

  @ConcurrentTest
  void theOldPodServesAgainWhenItsSuccessorGoesThoughEveryCountLooksFull() {
    RunningPlugin old = serving();
    successor().close();
    await().until(() -> old.status(A).getCause() == Cause.CAUSE_SUCCESSOR_GONE);
    awaitServed();
  }

  @ConcurrentTest
  void afterAKubeletRestartInAHandoverOnlyTheSuccessorRegisters() {
    RunningPlugin old = serving();
    RunningPlugin next = successor();
    kubelet.restart();
    await().until(() -> next.status(A).getRegistration() == 2);
    awaitServed();
    assertThat(old.status(A).getRegistration()).isEqualTo(1);
  }

  @ConcurrentTest
  void withTheHandoverOffTheNewPodIsReadyWhileItWaitsForTheOldOne() {
    RunningPlugin old = serving();
    RunningPlugin next = start("b", Map.of("HOLDFAST_HANDOVER", "off"));
    next.attachWatchdog();
    await().until(() -> next.status().getReady());
    assertThat(next.status().getRole()).isEqualTo(Role.ROLE_STANDBY);
    assertThat(kubelet.registrations(A)).hasSize(1);
    old.close();
    await().until(() -> next.status(A).getStreaming());
    awaitServed();
  }

  @ConcurrentTest
  void servesThoughTheStateDirectoryCannotBeUsed() throws IOException {
    Files.createFile(node.resolve("state"));
    assertThat(serving().status().getRole()).isEqualTo(Role.ROLE_OWNER);
  }

  private RunningPlugin successor() {
    RunningPlugin next = start("b", Map.of());
    assertThat(next.status().getRole()).as("without its watchdog").isEqualTo(Role.ROLE_STANDBY);
    next.attachWatchdog();
    await().until(() -> next.status().getReady());
    return next;
  }

  private RunningPlugin serving() {
    kubelet.start();
    RunningPlugin plugin = start("a", Map.of());
    awaitServed();
    return plugin;
  }

  private RunningPlugin start(String pod, Map<String, String> variables) {
    plugins.push(new RunningPlugin(node, pod, kubelet, variables));
    return plugins.getFirst();
  }

  private void awaitServed() {
    await().until(() -> kubelet.serves(A, 10));
  }

  private void configure(String text) {
    Unchecked.run(
        () -> AtomicFiles.replace(node.resolve("config/rdma.json"), text, "rw-r--r--", false));
  }

  private void deadSocket(String name) throws IOException {
    ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(kubelet.pluginDir().resolve(name)))
        .close();
  }
}
