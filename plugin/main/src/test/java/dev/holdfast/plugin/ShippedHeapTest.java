package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.core.model.DeviceListSize;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Whatever the limits allow must fit the shipped heap, and what they refuse must not fill it. */
@EnabledOnOs(OS.LINUX)
class ShippedHeapTest {

  /** Each generic device has one of these and one more path. */
  private static final int NODES = Limits.HOST_PATHS / 2;

  @TempDir Path node;
  private FakeHost host;

  /** The sizes of a node's large pools, whose names are long. */
  record Sizes(List<Integer> rdma, List<Integer> generic) {}

  /** Every limit is reached, with the two devices that {@link #fillConfig} adds. */
  private static final Sizes FULL =
      new Sizes(
          List.of(
              DeviceListSize.MAX_NUMBERED,
              Limits.DEVICES - DeviceListSize.MAX_NUMBERED - Limits.LISTED_DEVICES - 2),
          List.of(Limits.LISTED_DEVICES));

  @BeforeEach
  void createHost() {
    host = FakeHost.standard(node.resolve("host"), 4);
  }

  @Test
  void checksAFullNode() throws Exception {
    Map<String, Integer> expected = writePools(FULL, 0);
    fillConfig(0);
    expected.putAll(Map.of("rdma/filler0", 1, "rdma/filler1", 1));
    assertThat(check(0, "text")).content().contains(expected.size() + " resources, 0 errors");
    assertThat(devicesIn(check(0, "json"))).isEqualTo(expected);
  }

  /** It takes as long as the other tests together, so it runs beside them. */
  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void servesAFullNodeThroughChangesAndRestarts() {
    int changes = Repeats.of(1, 2);
    Map<String, Integer> expected = writePools(FULL, 0);
    fillConfig(0);
    try (FakeKubelet kubelet = new FakeKubelet(node)) {
      kubelet.start();
      try (PluginProcess plugin = new PluginProcess(node, NodeVariables.of(node, kubelet))) {
        awaitServing(plugin, kubelet, expected, 0);
        for (int version = 1; version <= changes; version++) {
          fillConfig(version);
          expected = writePools(FULL, version);
          awaitServing(plugin, kubelet, expected, version);
        }
        kubelet.restart();
        awaitServing(plugin, kubelet, expected, changes);
      }
      kubelet.restart();
      try (PluginProcess plugin = new PluginProcess(node, NodeVariables.of(node, kubelet))) {
        awaitServing(plugin, kubelet, expected, changes);
      }
    }
  }

  @Test
  void refusesThePoolsPastTheLimit() throws Exception {
    writePools(
        new Sizes(Collections.nCopies(20, 200_000), Collections.nCopies(8, Limits.LISTED_DEVICES)),
        0);
    assertThat(check(1, "text")).content().contains("28 resources, 27 errors");
    assertThat(devicesIn(check(1, "json")).values()).containsOnly(0, Limits.LISTED_DEVICES);
  }

  @Test
  void refusesTheFilesPastTheLimit() throws Exception {
    for (int i = 0; i < Limits.FILES; i++) {
      String text = RdmaConfigs.file(RdmaConfigs.pool("p" + i, 1, "ens24np0"));
      write(i + ".json", text + " ".repeat(Limits.FILE_BYTES - Json.compact(text).length()));
    }
    assertThat(check(1, "text")).content().contains("0 resources, 1 error", "more than 1 MiB");
  }

  /** Each version changes every list. */
  private Map<String, Integer> writePools(Sizes sizes, int version) {
    for (int i = 0; i < NODES; i++) {
      Path deviceNode = host.path("/dev/v" + version + "-" + i);
      Unchecked.run(() -> Files.createFile(deviceNode));
    }
    Map<String, Integer> counts = new TreeMap<>();
    List<Object> pools = new ArrayList<>();
    for (int slots : sizes.rdma()) {
      String name = "r%062d".formatted(counts.size());
      pools.add(RdmaConfigs.pool(name, slots - version, "ens24np0"));
      counts.put("rdma/" + name, slots - version);
    }
    if (!pools.isEmpty()) {
      write("rdma.json", RdmaConfigs.file(pools.toArray()));
    }
    String domain = "d".repeat(60) + ".example";
    StringBuilder devices = new StringBuilder();
    for (int count : sizes.generic()) {
      String name = "g%062d".formatted(counts.size());
      devices.append(
          "- {name: %s, groups: [{count: %d, paths: [{path: '/dev/v%d-*'}, {path: /dev/zero, limit: %d}]}]}\n"
              .formatted(name, count / NODES, version, NODES));
      counts.put(domain + "/" + name, count);
    }
    if (!devices.isEmpty()) {
      write("generic.yaml", "domain: " + domain + "\ndevices:\n" + devices);
    }
    return counts;
  }

  /**
   * Takes up the bytes and values that are left, in a costly way: one character outside Latin-1
   * doubles the size of a string.
   */
  private void fillConfig(int version) {
    for (int file = 0; file < 2; file++) {
      String selectors =
          IntStream.range(0, Limits.NODE_VALUES / 2 - 100)
              .mapToObj(i -> "\"e" + i + "\"")
              .collect(Collectors.joining(","));
      String text =
          """
          {"configList": [{"resourceName": "filler%d", "rdmaHcaMax": 1, "selectors":
            {"ifNames": ["ens24np0", "€%d", %s]}}]}
          """
              .formatted(file, version, selectors);
      write(
          "filler" + file + ".json",
          text + " ".repeat(Limits.FILE_BYTES / 2 - 1024 - text.length()));
    }
  }

  private void write(String name, String text) {
    Unchecked.run(
        () -> AtomicFiles.replace(node.resolve("config").resolve(name), text, "rw-r--r--", false));
  }

  private Path check(int status, String format) throws InterruptedException {
    Map<String, String> variables =
        Map.of(
            "HOLDFAST_CONFIG", node.resolve("config").toString(),
            "HOLDFAST_HOST_ROOT", host.root().toString());
    try (PluginProcess check = new PluginProcess(node, variables, "check", "--output", format)) {
      assertThat(check.process.waitFor()).as(check::log).isEqualTo(status);
      return check.output;
    }
  }

  private void awaitServing(
      PluginProcess plugin, FakeKubelet kubelet, Map<String, Integer> expected, int version) {
    Path stored = node.resolve("state/config.json");
    await()
        .atMost(Duration.ofMinutes(2))
        .failFast(() -> assertThat(plugin.process.isAlive()).as(plugin::log).isTrue())
        .until(() ->
            expected.entrySet().stream()
                    .allMatch(pool -> kubelet.serves(pool.getKey(), pool.getValue()))
                && Files.exists(stored)
                && Files.readString(stored).contains("€" + version));
    assertThat(plugin.log()).doesNotContain("ERROR", "OutOf");
  }

  private static Map<String, Integer> devicesIn(Path report) throws IOException {
    Map<String, Integer> counts = new TreeMap<>();
    try (JsonParser parser = new JsonFactory().createParser(report.toFile())) {
      String resource = "";
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token == JsonToken.VALUE_STRING && parser.currentName() != null) {
          String key = parser.currentName();
          if (key.equals("name")) {
            resource = parser.getText();
          }
          counts.merge(resource, key.equals("id") ? 1 : 0, Integer::sum);
        }
      }
    }
    return counts;
  }
}
