package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.node.SocketNames;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.thirdparty.ReconnectRecords;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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

/** Other vendors' device plugins, over real sockets. */
@EnabledOnOs(OS.LINUX)
@Execution(ExecutionMode.CONCURRENT)
class ReconnectTest {
  private static final String GPU = "vendor.io/gpu";
  private static final String NIC = "other.io/nic";
  private static final String RECONNECTED =
      "holdfast_resource_reconnected{resource=\"" + GPU + "\"} ";

  @TempDir Path root;
  private GuardedNode node;
  private FakeKubelet kubelet;

  @BeforeEach
  void setUp() throws IOException {
    node = new GuardedNode(root);
    kubelet = node.kubelet;
    node.variables.put("WATCHDOG_RECONNECT", GPU + "=gpu*.sock");
    node.variables.put("WATCHDOG_DELETE_PODS", GPU + "=vendor/app=gpu,tier=node");
    node.api.addPod("gpu-pod");
  }

  @AfterEach
  void tearDown() {
    node.close();
  }

  @Test
  void aLostStreamAndADisplacementAreRepairedUnderNewNamesWithThePluginsOptions()
      throws IOException {
    DevicePluginOptions options =
        DevicePluginOptions.newBuilder().setPreStartRequired(true).build();
    node.plugin("gpu.sock", GPU).setOptions(options);
    node.start();
    kubelet.cutStream(GPU);
    assertThat(node.await("PluginReconnected"))
        .contains(GPU, "\"gpu.sock\"", "may now miss a health change", "restarted when convenient");
    node.await("ResourceRestored");
    assertThat(kubelet.serves(GPU, 4)).isTrue();

    OtherPlugin.serving(kubelet.pluginDir().resolve("other.sock"), GPU, 1).close();
    Wait.until(
        "the repair", () -> kubelet.registrations(GPU).size() == 4 && kubelet.serves(GPU, 4));
    List<RegisterRequest> all = kubelet.registrations(GPU);
    assertThat(all).extracting(RegisterRequest::getEndpoint).doesNotHaveDuplicates();
    assertThat(all.getLast().getOptions()).isEqualTo(options);
    String repaired = "{cause=\"disconnected\",action=\"reconnect\",outcome=\"restored\"} 2";
    Wait.until("no link", () -> node.links().isEmpty() && node.metrics().contains(repaired));
    assertThat(node.deletions()).isEmpty();
  }

  @Test
  void aReconnectShowsUntilThePluginRestartsAndOutlastsTheWatchdog() throws IOException {
    OtherPlugin plugin = node.plugin("gpu.sock", GPU);
    node.start();
    assertThat(node.metrics()).contains(RECONNECTED + 0);
    kubelet.cutStream(GPU);
    node.await("PluginReconnected");
    node.start();
    assertThat(node.links()).isEmpty();
    assertThat(node.metrics()).contains(RECONNECTED + 1);
    node.skipTo("ResourceRestored");
    assertThat(node.status()).contains("restart its plugin when convenient", "All is well");
    plugin.register();
    Wait.until("the metric to clear", () -> node.metrics().contains(RECONNECTED + 0));
  }

  @Test
  void aSocketInTheRegistryIsFoundByItsName() throws IOException {
    node.variables.putAll(
        Map.of(
            "WATCHDOG_RECONNECT",
            GPU + " = registry",
            "WATCHDOG_EXPECT",
            GPU + "=4",
            "WATCHDOG_STARTUP_GRACE",
            "0s"));
    node.own(new OtherPlugin(node.registry.resolve("a.sock"), NIC, List.of("n"))).listen();
    node.own(new OtherPlugin(node.registry.resolve("b.sock"), GPU, OtherPlugin.numbered(4)))
        .listen();
    node.start();
    assertThat(node.skipTo("PluginReconnected")).contains("b.sock");
    Wait.until("the devices", () -> kubelet.serves(GPU, 4));
    assertThat(kubelet.registrations(NIC)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "gone, no socket matches",
    "dead, is dead",
    "two, 2 live sockets match",
    "shared, matches another entry"
  })
  void withoutOneUsableSocketTheWarningSaysWhyAndThePodIsDeleted(String fault, String reason)
      throws IOException {
    node.plugin("gpu.sock", GPU);
    Path socket = kubelet.pluginDir().resolve("gpu.sock");
    if (fault.equals("two")) {
      node.plugin("gpu2.sock", NIC);
    } else if (fault.equals("shared")) {
      node.variables.put("WATCHDOG_RECONNECT", GPU + "=gpu.sock," + NIC + "=*.sock");
    } else {
      Files.delete(socket);
    }
    if (fault.equals("dead")) {
      ServerSocketChannel.open(StandardProtocolFamily.UNIX)
          .bind(UnixDomainSocketAddress.of(socket))
          .close();
    }
    node.start();
    assertThat(node.status()).contains(GPU + " cannot be reconnected if it is lost", reason);
    kubelet.cutStream(GPU);
    node.skipTo("PluginRestarted");
    assertThat(node.await("ResourceLost")).contains("no reconnect is possible", reason);
    assertThat(node.deletions()).singleElement().asString().contains("/vendor/pods/gpu-pod");
    assertThat(node.api.requests()).anyMatch(request -> request.contains("app=gpu,tier=node"));
    assertThat(kubelet.registrations(GPU)).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"gpu.sock, 1", "gpu2.sock, 2"})
  void ofTwoMatchesOnlyOneThatHasServedAloneIsRegisteredWhenTheOtherGoes(
      String gone, int registrations) throws IOException {
    node.variables.remove("WATCHDOG_DELETE_PODS");
    node.plugin("gpu.sock", GPU);
    node.start();
    node.skip(Duration.ofMinutes(1));
    node.plugin("gpu2.sock", NIC);
    node.skip(Duration.ofMinutes(1));
    kubelet.cutStream(GPU);
    node.skipTo("ResourceLost");
    Files.delete(kubelet.pluginDir().resolve(gone));
    node.skip(Duration.ofMinutes(1));
    node.skip(Duration.ofMinutes(1));
    assertThat(kubelet.registrations(GPU)).hasSize(registrations);
  }

  @Test
  void aReconnectThatFailsIsFollowedByThePodDeletionAndLeavesNoLink() throws IOException {
    node.plugin("gpu.sock", GPU);
    node.start();
    kubelet.setRefusing(true);
    kubelet.cutStream(GPU);
    assertThat(node.skipTo("PluginRestarted")).contains("a reconnect did not help");
    assertThat(node.api.events())
        .anyMatch(event -> event.get("message").text().contains("not today"));
    assertThat(node.metrics()).contains(RECONNECTED + 0);
    node.skip(ReconnectRecords.DIAL_TIME.plusSeconds(1));
    assertThat(node.links()).hasSizeLessThan(2);
    node.variables.put("WATCHDOG_MODE", "observe");
    node.start();
    assertThat(node.links()).isEmpty();
  }

  @Test
  void theLinkOfAWatchdogThatWasKilledIsRemoved() throws IOException {
    Files.createSymbolicLink(kubelet.pluginDir().resolve(SocketNames.link(1)), Path.of("gpu.sock"));
    node.start();
    assertThat(node.links()).hasSize(1);
    node.skip(ReconnectRecords.DIAL_TIME);
    assertThat(node.links()).isEmpty();
  }

  @Test
  void aPluginThatRestartsDuringAReconnectIsRegisteredOnceMore() throws IOException {
    OtherPlugin old = node.plugin("gpu.sock", GPU);
    node.start();
    old.onNextConnection(() -> Trees.delete(kubelet.pluginDir().resolve("gpu.sock")));
    old.endStreams();
    Wait.until(
        "the failure", () -> node.api.reasons().equals(List.of("ResourceLost", "ResourceLost")));
    node.plugin("gpu-new.sock", GPU);
    assertThat(node.skipTo("PluginReconnected")).contains("gpu-new.sock", "a later loss");
    Wait.until("the devices", () -> kubelet.serves(GPU, 4));
  }

  @Test
  void aStoredFileOfFormatVersionOneIsRead() throws IOException {
    Files.copy(
        Samples.path("state-v1/reconnects.json"),
        Files.createDirectories(root.resolve("state")).resolve("reconnects.json"));
    node.start();
    assertThat(node.metrics()).contains(RECONNECTED + 1);
    node.plugin("gpu.sock", GPU);
    assertThat(node.skipTo("PluginReconnected")).contains("after a failed reconnect");
  }

  @Test
  void aPluginThatCallsEveryDeviceUnhealthyIsLeftAlone() throws IOException {
    OtherPlugin plugin = node.plugin("gpu.sock", GPU);
    node.start();
    plugin.setHealthy(0);
    node.skipTo("DevicesMissing");
    node.skip(Duration.ofMinutes(10));
    assertThat(node.api.reasons()).containsExactly("DevicesMissing");
    assertThat(kubelet.registrations(GPU)).hasSize(1);
    assertThat(node.deletions()).isEmpty();
  }

  @Test
  void aNodeThatStaysBehindTheKubeletIsReportedAndNothingIsDone() throws IOException {
    node.plugin("gpu.sock", GPU);
    node.api.setAllocatable(GPU, "0");
    node.start();
    assertThat(node.status()).contains("the Node has yet to show", "All is well");
    assertThat(node.skipTo("NodeStatusStale")).contains(GPU, "kubelet 4, Node 0");
    node.api.setAllocatable(GPU, "4");
    node.await("ResourceRestored");
    assertThat(node.api.reasons()).containsExactly("NodeStatusStale", "ResourceRestored");
    assertThat(node.deletions()).isEmpty();
  }

  @Test
  void statusShowsMisspeltNamesAndTheirSocketIsNeverRegistered() throws IOException {
    node.variables.put("WATCHDOG_RECONNECT", "vendor.io/gpus=gpu.sock,other.io/nics=registry");
    node.variables.put("WATCHDOG_EXPECT", "dra:typo.io");
    node.plugin("gpu.sock", GPU);
    node.start();
    Wait.until("the slices", () -> node.status().contains("dra:typo.io is neither on this node"));
    node.skip(Duration.ofMinutes(10));
    assertThat(node.status())
        .contains("vendor.io/gpus is neither", "other.io/nics is neither")
        .containsPattern("vendor.io/gpus .* not served on this node")
        .containsPattern(GPU + " .* healthy")
        .doesNotContain(GPU + " is neither");
    assertThat(kubelet.registrations("vendor.io/gpus")).isEmpty();
  }

  @Test
  void aFrozenPluginIsReportedAndItsPodDeleted() throws IOException {
    OtherPlugin plugin = node.plugin("gpu.sock", GPU);
    node.start();
    Runnable thaw = plugin.freeze();
    try {
      node.skipTo("PluginRestarted");
    } finally {
      thaw.run();
    }
    assertThat(node.await("PluginDown")).contains("frozen", "stop every pod from starting");
    assertThat(node.deletions()).hasSize(1);
    node.await("ResourceRestored");
  }

  @ParameterizedTest
  @CsvSource({"gpu.sock, true", "registry, true", "registry, false"})
  void aFreezeOutlastsTheWatchdog(String entry, boolean wasReported) throws IOException {
    node.variables.put("WATCHDOG_RECONNECT", GPU + "=" + entry);
    node.variables.remove("WATCHDOG_DELETE_PODS");
    List<OtherPlugin> sockets = new ArrayList<>(List.of(node.plugin("gpu.sock", GPU)));
    if (entry.equals("registry")) {
      sockets.add(node.own(new OtherPlugin(node.registry.resolve("b.sock"), GPU, List.of())));
      sockets.getLast().listen();
    }
    node.start();
    Runnable thaw = sockets.getLast().freeze();
    try {
      if (wasReported) {
        node.skipTo("PluginDown");
      }
      node.start();
      node.skip(Duration.ofSeconds(2));
      node.skipTo("PluginDown");
      node.skip(Duration.ofSeconds(15));
      assertThat(node.status())
          .contains("frozen")
          .doesNotContain("All is well", "no socket matches");
      assertThat(node.api.reasons()).containsExactly("PluginDown");
    } finally {
      thaw.run();
    }
    node.skipTo("ResourceRestored");
  }

  @Test
  void eachVendorsPodIsDeletedOnceHoweverManyOfItsResourcesAreLost() throws IOException {
    String second = "vendor.io/second";
    node.variables.remove("WATCHDOG_RECONNECT");
    node.variables.put("WATCHDOG_DELETE_PODS", "%s=a/x;%s=a/x;%s=b/y".formatted(GPU, second, NIC));
    List<String> resources = List.of(GPU, second, NIC);
    resources.forEach(name -> node.plugin(name.replace('/', '-'), name));
    node.start();
    for (String name : resources) {
      kubelet.cutStream(name);
      node.skip(Duration.ofSeconds(3));
    }
    node.skip(Duration.ofSeconds(27));
    node.skip(Duration.ofSeconds(10));
    Wait.until("both deletions", () -> node.deletions().size() >= 2);
    assertThat(node.deletions())
        .extracting(request -> request.split("/", -1)[4])
        .containsExactlyInAnyOrder("a", "b");
    assertThat(node.metrics()).contains("holdfast_restart_budget_remaining 1");
  }

  @Test
  void withNoListEveryResourceIsGuardedAndOnlyAlerts() throws IOException {
    node.variables.keySet().removeAll(List.of("WATCHDOG_RECONNECT", "WATCHDOG_DELETE_PODS"));
    node.variables.putAll(
        Map.of("WATCHDOG_DELETE_POD_NAMESPACE", "vendor", "WATCHDOG_DELETE_POD_SELECTOR", "a=b"));
    node.api.setAllocatable("example.com/licence", "1");
    node.start();
    node.plugin("nic.sock", NIC);
    assertThat(node.status()).contains(NIC).doesNotContain("licence");
    kubelet.cutStream(NIC);
    assertThat(node.skipTo("ResourceLost")).contains(NIC, "expected 4", "Nothing is done");
    assertThat(node.deletions()).isEmpty();
  }
}
