package dev.holdfast.integration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.Main;
import dev.holdfast.proto.control.ControlGrpc;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.alarm.Symptom;
import io.grpc.ManagedChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The names that are stored on nodes or read by users' scripts. Several come from the names of Java
 * constants. A line in the files under released/ may be added, but never changed or removed.
 */
@EnabledOnOs(OS.LINUX)
class ReleasedFormatsTest {
  private static FakeNode node;

  /** A node with every family, a held device, a repair and an open fault. */
  @BeforeAll
  static void start(@TempDir Path root) throws IOException {
    node = new FakeNode(root, 4);
    for (String name :
        List.of("generic.yaml", "poolconfig-worker.yaml", "rdma.json", "sriov.json")) {
      node.writeConfig(name, Samples.text("released/config/" + name));
    }
    node.api.label("role", "worker");
    node.variables.putAll(Map.of("WATCHDOG_EXPECT", "rdma/by_name=4", "WATCHDOG_NODE_GRACE", "2s"));
    node.start();
    Wait.until("the CPUs", () -> node.kubelet.serves("nokia.k8s.io/exclusive-single", 2));
    node.kubelet.hold("trainer", "intel.com/dpdk", "0000:d8:01.3");
    Wait.until("the fault", () -> node.api.reasons().contains("DevicesMissing"));
    node.kubelet.cutStream("intel.com/dpdk");
    Wait.until("the repair", () -> node.api.reasons().contains("Reregistered"));
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @Test
  void everyFamilysFingerprints() {
    try (UnixRpc rpc = new UnixRpc()) {
      ManagedChannel channel = rpc.connect(node.root.resolve("run/control.sock"));
      PluginStatus status =
          ControlGrpc.newBlockingStub(channel).getStatus(Nothing.getDefaultInstance());
      channel.shutdownNow();
      assertReleased(
          "fingerprints.txt",
          Stream.concat(
              status.getResourcesList().stream()
                  .map(resource -> resource.getName() + " " + resource.getConfigFingerprint()),
              status.getConfigFilesList().stream()
                  .map(file -> file.getName() + " " + file.getFingerprint())));
    }
  }

  @Test
  void metricNamesTypesAndLabels() throws IOException {
    assertReleased(
        "metrics.txt",
        node.get("/metrics")
            .lines()
            .filter(line -> !line.startsWith("# HELP"))
            .map(line ->
                line.replaceFirst(" [0-9.E-]+$", "")
                    .replaceAll("(resource|file|version|sha256)=\"[^\"]*\"", "$1")));
  }

  @Test
  void diagnosesAndEventReasons() {
    assertReleased(
        "diagnoses.txt",
        Stream.concat(
            Stream.of(Symptom.values())
                .map(symptom -> symptom.label() + " " + symptom.reason().text()),
            Stream.of(Reason.values())
                .map(reason -> reason.text() + (reason.isWarning() ? " Warning" : " Normal"))));
  }

  @Test
  void theKeysOfStatus() throws IOException {
    assertReleased("status-keys.txt", keys(node.command("status", "--output", "json").text()));
  }

  @Test
  void theKeysOfCheck() throws Exception {
    Stream.Builder<String> keys = Stream.builder();
    for (String allocation :
        List.of(
            "intel.com/dpdk=0000:d8:01.3",
            "squat.ai/paths=" + node.kubelet.devices("squat.ai/paths").getFirst().getId())) {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      Main.run(
          List.of("check", "--output", "json", "--allocate", allocation),
          node.variables,
          new PrintStream(out, true, UTF_8),
          System.err);
      keys(out.toString(UTF_8)).forEach(keys);
    }
    assertReleased("check-keys.txt", keys.build());
  }

  /** Other tests open the samples in state-v1. This one is for a rollback, which opens these. */
  @ParameterizedTest
  @ValueSource(strings = {"config", "counts", "hardware", "kubelet", "labels"})
  void theKeysOfAStoredFile(String name) throws IOException {
    Path file = node.root.resolve("state/" + name + ".json");
    Wait.until(name, () -> Files.exists(file));
    assertThat(file).content().startsWith("{\"version\":1,\"data\":");
    assertReleased("stored-" + name + "-keys.txt", keys(Files.readString(file)));
  }

  private static void assertReleased(String name, Stream<String> lines) {
    assertThat(lines).containsAll(Samples.text("released/" + name).lines().toList());
  }

  private static Stream<String> keys(String json) throws IOException {
    return keys("", Json.parse(json).raw());
  }

  /** The path and type of each value. */
  private static Stream<String> keys(String path, Object value) {
    return switch (value) {
      case Map<?, ?> map ->
          map.entrySet().stream()
              .flatMap(entry -> keys(path + "." + entry.getKey(), entry.getValue()));
      case List<?> list when !list.isEmpty() ->
          list.stream().flatMap(item -> keys(path + "[]", item));
      case String _ -> Stream.of(path, path + " string");
      case Number _ -> Stream.of(path, path + " number");
      case Boolean _ -> Stream.of(path, path + " boolean");
      case null, default -> Stream.of(path);
    };
  }
}
