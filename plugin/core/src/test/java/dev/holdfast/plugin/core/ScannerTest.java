package dev.holdfast.plugin.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.proto.control.ControlGrpc;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.NodeVariables;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a plugin gets that implements nothing but {@link Scanner}, over real sockets. */
@EnabledOnOs(OS.LINUX)
class ScannerTest {
  private static final String A = "example.com/a";
  private static final String B = "example.com/b";

  private final UnixRpc rpc = new UnixRpc();
  private volatile Scanner scanner;
  private FakeKubelet kubelet;
  private DevicePlugin plugin;
  private ManagedChannel control;

  @BeforeEach
  void start(@TempDir Path node) throws IOException {
    kubelet = new FakeKubelet(node);
    kubelet.start();
    scanner = _ -> List.of(pool(A, "tty0", "tty1"));
    Environment environment = new Environment(NodeVariables.of(node, kubelet));
    Settings settings = Settings.from(environment, NodePaths.from(environment));
    plugin = new DevicePlugin(settings, _ -> Parts.of(history -> scanner.scan(history)), () -> {});
    plugin.start();
    control = rpc.connect(settings.paths().controlSocket());
    await().until(() -> kubelet.serves(A, 2));
  }

  @AfterEach
  void stop() {
    control.shutdownNow();
    rpc.close();
    plugin.close();
    kubelet.close();
  }

  @Test
  void aContainerGetsItsNodeAfterAKubeletRestart() {
    kubelet.restart();
    await().until(() -> kubelet.serves(A, 2));
    assertThat(kubelet.admit("pod", A, "tty1").getDevicesList())
        .map(node -> node.getHostPath())
        .containsExactly("/dev/tty1");
  }

  @Test
  void aDeviceThatVanishesIsListedAsUnhealthy() {
    scan(_ -> List.of(pool(A, "tty0")));
    await().until(() -> kubelet.healthy(A) == 1);
    assertThat(kubelet.devices(A)).hasSize(2);
  }

  @Test
  void aNodeThatAPodHoldsIsWithheldFromASecondPool() {
    var _ = kubelet.admit("pod", A, "tty0");
    scan(_ -> List.of(pool(A, "tty0", "tty1"), pool(B, "tty0", "tty2")));
    await().until(() -> kubelet.serves(B, 1));
    assertThat(kubelet.devices(B)).map(device -> device.getId()).containsExactly("tty2");
    assertThat(kubelet.refusesStart(A, "tty0")).isEmpty();
    assertThat(status().getWarningsList()).anyMatch(text -> text.contains("overlaps with " + B));
  }

  @Test
  void idsThatGiveTheSameNodeShareIt() {
    Allocator sameNode =
        _ -> ContainerAllocation.EMPTY.withDevices(List.of(DeviceNode.at("/dev/shared", "rw")));
    scan(_ -> List.of(Pool.of(ResourceName.parse(B), new Devices.Numbered(3, 3), sameNode)));
    await().until(() -> kubelet.serves(B, 3));
    var _ = kubelet.admit("first", B, "0");
    assertThat(kubelet.admit("second", B, "1").getDevicesList()).hasSize(1);
  }

  @Test
  void aScanThatFailsIsReportedAndTheLastPoolsServe() {
    scan(_ -> {
      throw new IOException("the bus is away");
    });
    await().until(() -> errors().equals(List.of("scan: the bus is away")));
    assertThat(kubelet.admit("pod", A, "tty0").getDevicesList()).hasSize(1);

    scan(_ -> List.of(pool(A, "tty0", "tty1", "tty2")));
    await().until(() -> kubelet.serves(A, 3));
    assertThat(errors()).isEmpty();
  }

  @Test
  void twoPoolsOfOneNameFailTheScan() {
    scan(_ -> List.of(pool(A, "tty0"), pool(A, "tty1")));
    await().until(() -> errors().toString().contains("two pools are named " + A));
    assertThat(kubelet.healthy(A)).isEqualTo(2);
  }

  @Test
  void aRepeatedIdFailsTheScan() {
    assertThatThrownBy(() -> pool(A, "x", "x", "y"))
        .isInstanceOf(IOException.class)
        .hasMessageContaining(A + " has the ID \"x\" twice");
  }

  @ParameterizedTest
  @CsvSource({
    "/dev/broken, rw, the port is broken",
    "/host/dev/tty1, rw, without /host",
    "/dev/tty1, ro, use the letters"
  })
  void aDeviceWhoseAnswerCannotWorkIsUnhealthy(String path, String permissions, String why)
      throws IOException {
    Allocator allocator =
        ids -> {
          DeviceNode node =
              ids.contains("0")
                  ? DeviceNode.at("/dev/tty0", "rw")
                  : DeviceNode.at(path, permissions);
          if (node.hostPath().endsWith("broken")) {
            throw new IOException("the port is broken");
          }
          return ContainerAllocation.EMPTY.withDevices(List.of(node));
        };
    Pool pool = Pool.of(ResourceName.parse(B), new Devices.Numbered(2, 2), allocator);
    assertThat(pool.devices().list()).map(Device::healthy).containsExactly(true, false);
    assertThat(pool.shortfall()).contains("\"1\"", why);
  }

  @Test
  void aListThatTheKubeletWouldRefuseFailsTheScan() {
    Devices many = new Devices.Numbered(300_000, 300_000);
    assertThatThrownBy(() -> Pool.of(ResourceName.parse(B), many, _ -> ContainerAllocation.EMPTY))
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll(B, "4 MiB");
  }

  private void scan(Scanner next) {
    scanner = next;
    plugin.reload();
  }

  private PluginStatus status() {
    return ControlGrpc.newBlockingStub(control).getStatus(Nothing.getDefaultInstance());
  }

  private List<String> errors() {
    return status().getConfigFilesList().stream()
        .flatMap(file -> file.getErrorsList().stream())
        .toList();
  }

  private static Pool pool(String name, String... nodes) throws IOException {
    return Pool.of(
        ResourceName.parse(name),
        new Devices.Listed(
            Stream.of(nodes).map(id -> new Device(id, true, Device.Attributes.NONE)).toList()),
        ids ->
            ContainerAllocation.EMPTY.withDevices(
                ids.stream().map(id -> DeviceNode.at("/dev/" + id, "rw")).toList()));
  }
}
