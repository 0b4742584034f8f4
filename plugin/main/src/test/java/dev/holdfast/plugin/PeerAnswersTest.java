package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.deviceplugin.NumaNode;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The answers recorded from the real plugins on the standard stand-in host, over gRPC and from
 * {@code check}.
 */
@EnabledOnOs(OS.LINUX)
class PeerAnswersTest {
  @TempDir Path node;

  @ParameterizedTest
  @ValueSource(strings = {"rdma.config.json", "sriov.config.json", "generic.config.yaml"})
  void matchesTheReplacedPlugin(String config) throws IOException {
    FakeHost host = FakeHost.standard(node.resolve("host"), 4);
    Path file = Samples.path("peer-answers/" + config);
    JsonValue recorded =
        Json.parse(Samples.text("peer-answers/" + config.replaceFirst("config.*", "answers.json")));
    try (FakeKubelet kubelet = new FakeKubelet(node);
        RunningPlugin _ =
            new RunningPlugin(node, "a", kubelet, Map.of("HOLDFAST_CONFIG", file.toString()))) {
      kubelet.start();
      Checked checked = Checked.run(file, host.root());
      assertThat(checked.resources())
          .containsExactlyInAnyOrderElementsOf(recorded.fields().keySet());
      recorded
          .fields()
          .forEach((resource, expected) -> {
            await().until(() -> kubelet.lists(resource) > 0);
            List<String> devices = devices(expected);
            assertThat(devices(checked.resource(resource)))
                .containsExactlyInAnyOrderElementsOf(devices);
            assertThat(kubelet.devices(resource))
                .map(device ->
                    device.getId()
                        + device.getTopology().getNodesList().stream()
                            .map(NumaNode::getId)
                            .toList())
                .containsExactlyInAnyOrderElementsOf(devices);
            assertThat(kubelet.healthy(resource)).isEqualTo(devices.size());

            List<String> ids =
                expected.get("request").items().stream().map(JsonValue::text).toList();
            if (!ids.isEmpty()) {
              List<String> answer = answer(expected.get("answer")).stream().distinct().toList();
              assertThat(
                      answer(
                          Checked.run(
                                  file,
                                  host.root(),
                                  "--allocate",
                                  resource + "=" + String.join(",", ids))
                              .json()
                              .get("answer")))
                  .isEqualTo(answer);
              assertThat(answer(kubelet.allocate(resource, ids.toArray(String[]::new))))
                  .isEqualTo(answer);
            }
          });
    }
  }

  private static List<String> devices(JsonValue resource) {
    return resource.get("devices").items().stream()
        .map(device ->
            device.get("id").text()
                + device.get("numaNodes").items().stream().map(JsonValue::number).toList())
        .toList();
  }

  private static List<String> answer(JsonValue answer) {
    List<String> lines = variables(answer.get("envs").textFields());
    answer
        .get("devices")
        .items()
        .forEach(item ->
            lines.add(
                line(
                    item.get("hostPath").text(),
                    item.get("containerPath").text(),
                    item.get("permissions").text())));
    answer
        .get("mounts")
        .items()
        .forEach(item ->
            lines.add(
                line(
                    item.get("hostPath").text(),
                    item.get("containerPath").text(),
                    item.get("readOnly").text().equals("true"))));
    lines.addAll(variables(answer.get("annotations").textFields()));
    return lines;
  }

  private static List<String> answer(ContainerAllocateResponse answer) {
    List<String> lines = variables(answer.getEnvsMap());
    answer
        .getDevicesList()
        .forEach(item ->
            lines.add(line(item.getHostPath(), item.getContainerPath(), item.getPermissions())));
    answer
        .getMountsList()
        .forEach(item ->
            lines.add(line(item.getHostPath(), item.getContainerPath(), item.getReadOnly())));
    lines.addAll(variables(answer.getAnnotationsMap()));
    return lines;
  }

  /** rdma_dev came with a later SR-IOV release than the recorded one, and has a test of its own. */
  private static List<String> variables(Map<String, String> variables) {
    List<String> lines = new ArrayList<>();
    new TreeMap<>(variables)
        .forEach((name, value) ->
            lines.add(name + "=" + value.replaceAll("\"rdma_dev\":\"\\w+\",", "")));
    return lines;
  }

  private static String line(Object... parts) {
    return List.of(parts).toString();
  }
}
