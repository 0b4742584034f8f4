package dev.holdfast.plugin.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.host.RdmaDevice;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The kinds of file in {@link UserCasesTest}, for every family. */
class FileShapesTest {
  /** Each gives one resource with two devices, and has each of its levels marked with a number. */
  private static final Map<String, String> CONFIGS =
      Map.of(
          "configList",
              "{<0>'configList': [{<1>'resourceName': 'a', 'rdmaHcaMax': 2, 'selectors':"
                  + " {<2>'ifNames': ['ens24np0']}}]}",
          "resourceList",
              "{<0>'resourceList': [{<1>'resourceName': 'a', 'selectors': {<2>'drivers':"
                  + " ['iavf']}}]}",
          "pools", "{<0>'pools': {'exclusive': {<1>'cpus': '1-2'}}}",
          "devices",
              "{<0>'domain': 'a.io', 'devices': [{<1>'name': 'aa', 'groups': [{<2>'paths':"
                  + " [{<3>'path': '/dev/zero'}]}, {'usb': [{<4>'vendor': '1a86', 'product':"
                  + " '7523'}]}]}]}");

  @TempDir Path root;
  private FakeHost host;

  @BeforeEach
  void prepare() {
    host = FakeHost.standard(root, 4);
    host.usb("1-1", "1a86", "7523", 4);
  }

  static Set<String> families() {
    return CONFIGS.keySet();
  }

  private static String clean(String family) {
    return CONFIGS.get(family).replaceAll("<.>", "").replace('\'', '"');
  }

  private static void assertServes(Checked checked) {
    assertThat(checked.errors()).isEmpty();
    assertThat(checked.resources())
        .singleElement()
        .satisfies(name -> assertThat(checked.ids(name)).hasSize(2));
  }

  /** Among selectors, a key that selects rejects the pool. Any other is served. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          configList   | 0 | 2 |    | periodicUpdateInterval                                | at the top
          configList   | 1 | 2 |    | resourceName resourcePrefix rdmaHcaMax linkHealth     | in a pool,
          configList   | 2 | 2 |    | vendors deviceIDs drivers ifNames linkTypes           | selectors
          resourceList | 1 | 2 |    | resourceName resourcePrefix excludeTopology additionalInfo allowDefaultRoute linkHealth allocationPolicy | in a pool,
          resourceList | 1 | 2 | 2  | deviceType                                            | in a pool,
          resourceList | 2 | 2 |    | vendors devices pfNames isRdma needVhostNet pKeys     | selectors
          pools        | 1 | 1 |    | cpus hyperThreadingPolicy allocationPolicy            | a pool's name
          devices      | 0 | 4 |    | domain                                                | at the top
          devices      | 2 | 4 |    | count paths usb                                       | in a group
          devices      | 3 | 4 |    | mountPath type permissions readOnly limit optional    | of paths
          devices      | 3 | 4 | 4  | path                                                  | of paths
          devices      | 4 | 4 |    | vendor product serial nodes                           | of usb
          """)
  void aKeyAtAnyOtherLevelIsToldWhereItBelongs(
      String family, int home, int deepest, Integer rejectedAt, String keys, String where) {
    for (String key : keys.split(" ", -1)) {
      // At the top, "devices" marks another family's file.
      for (int level :
          IntStream.rangeClosed(key.equals("devices") ? 1 : 0, deepest)
              .filter(other -> other != home)
              .toArray()) {
        String text =
            CONFIGS
                .get(family)
                .replace("<" + level + ">", "'" + key + "': 'x', ")
                .replaceAll("<.>", "")
                .replace('\'', '"');
        Checked checked = Checked.text(host, "a.json", text);
        boolean rejected = Objects.equals(rejectedAt, level);
        assertThat(rejected ? checked.errors() : checked.warnings())
            .as(text)
            .anySatisfy(message ->
                assertThat(message)
                    .contains('"' + key + "\" is at the wrong level")
                    .containsPattern("belongs .*" + where));
        if (!rejected) {
          assertServes(checked);
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"configList, 2", "resourceList, 2", "pools, 1", "devices, 4"})
  void aNodeSelectorBelowTheTopRejectsTheWholeFile(String family, int deepest) {
    for (int level = 1; level <= deepest; level++) {
      for (String selector : List.of("'nodeSelector': {'a': 'b'}, ", "'nodeselector': 'a=b', ")) {
        String text =
            CONFIGS
                .get(family)
                .replace("<" + level + ">", selector)
                .replaceAll("<.>", "")
                .replace('\'', '"');
        Checked checked = Checked.text(host, "a.json", text, "--node-label", "a=c");
        assertThat(checked.resources()).as(text).isEmpty();
        assertThat(checked.errors())
            .singleElement()
            .asString()
            .contains("elector: is at the wrong level", "move it to the top of the file");
      }
    }
  }

  @Test
  void additionalInfoMayHaveAKeyCalledNodeSelector() {
    assertServes(
        Checked.text(
            host,
            "a.yaml",
            clean("resourceList")
                .replace("\"selectors\"", "additionalInfo: {'*': {nodeSelector: x}}, selectors")));
  }

  @Test
  void aRejectedCpuFileDoesNotDisplaceTheOneThatServes(@TempDir Path config) throws IOException {
    Files.writeString(config.resolve("poolconfig-a.yaml"), "pools: {nodeSelector: {a: b}}");
    Files.writeString(config.resolve("poolconfig-b.yaml"), clean("pools"));
    Checked checked = Checked.run(config, root, "--node-label", "a=b");
    assertThat(checked.ids("nokia.k8s.io/exclusive")).hasSize(2);
    assertThat(checked.errors()).singleElement().asString().startsWith("poolconfig-a.yaml:1:");
  }

  @Test
  void aCpuPoolWithTheWrongIndentationIsToldWhereItBelongs() {
    Checked checked =
        Checked.text(host, "a.yaml", "{shared-a: {cpus: '3'}, pools: {exclusive: {cpus: 1-2}}}");
    assertServes(checked);
    assertThat(checked.warnings().toString())
        .contains("shared-a: is at the wrong level", "under pools")
        .doesNotContain("unknown");
  }

  @ParameterizedTest
  @MethodSource("families")
  void anEmptyOrNullListHasNoPoolsButABareKeyIsAnError(String key) {
    for (String value : List.of("null", "[]")) {
      for (Checked checked :
          List.of(
              Checked.text(host, "a.json", "{\"" + key + "\": " + value + "}", "--strict"),
              Checked.text(host, "a.yaml", key + ": " + value, "--strict"))) {
        assertThat(checked.errors()).isEmpty();
        assertThat(checked.resources()).isEmpty();
      }
    }
    assertThat(Checked.text(host, "a.yaml", key + ":").errors())
        .singleElement()
        .asString()
        .contains(key, "for a node without any");
  }

  @ParameterizedTest
  @MethodSource("families")
  void aNestedConfigIsRefusedWithTheCommandThatTakesItOut(String family) {
    for (String config : List.of(clean(family), Json.compact(clean(family)))) {
      assertRefused(
          "{kind: Policy, metadata: {annotations: {old: %s}}, spec: {about: all devices, config: %s}}"
              .formatted(config, config),
          ".spec.config");
      assertRefused("files: [{a.json: " + config + "}]", ".files[0].\"a.json\"");
      assertRefused(
          "{kind: Policy, metadata: {name: a}}\n---\n{kind: Policy, metadata: {name: b}, spec: %s}"
              .formatted(config),
          "select(.kind == \"Policy\" and .metadata.name == \"b\") | .spec");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"env: {DOMAIN: a.io}", "nodeSelector: {a: b}"})
  void aChartsArgumentsAreNotReadWithoutTheValuesBesideThem(String setting) {
    assertRefused(setting + "\nargs: [--device, '{name: it}']", ".args");
  }

  private void assertRefused(String text, String expression) {
    Checked checked = Checked.text(host, "a.yaml", text, "--node-label", "a=c");
    assertThat(checked.resources()).isEmpty();
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .contains("inside another document", "yq -r '" + expression + "' a.yaml");
  }

  @Test
  void aSelectorCalledDevicesIsNotTakenForAConfig() {
    assertThat(
            Checked.text(host, "a.yaml", "{resourceName: a, selectors: {devices: ['1889']}}")
                .errors())
        .singleElement()
        .asString()
        .contains("resourceList")
        .doesNotContain("inside another document");
  }

  @ParameterizedTest
  @MethodSource("families")
  void aNameThatResemblesTheNodesWithdrawsNothing(String family, @TempDir Path config)
      throws IOException {
    Files.writeString(config.resolve("gpu-nodes.json"), clean(family));
    Files.writeString(config.resolve("gpu-nodes2.json"), clean(family));
    Checked checked = Checked.run(config, root, "--node-name", "gpu-node-7");
    assertThat(checked.resources())
        .singleElement()
        .satisfies(name -> assertThat(checked.ids(name)).hasSize(2));
    assertThat(checked.errors() + " " + checked.warnings()).contains("gpu-nodes2.json");
    assertServes(Checked.run(config, root, "--node-name", "gpu-nodes2"));
  }

  @Test
  void aManifestWithAFileForEachNodeHasNothingForAnotherNode() {
    Checked checked =
        Checked.run(
            Samples.path("user-cases/per-node-same-name/manifest.yaml"),
            root,
            "--node-name",
            "gpu-17");
    assertThat(checked.resources()).isEmpty();
    assertThat(checked.warnings()).singleElement().asString().contains("none for \"gpu-17\"");
  }

  @ParameterizedTest
  @CsvSource({"4: RNIC, false, 2", "7: unspecified, false, 2", "1: CA, true, 2", "1: CA, false, 0"})
  void onlyAnAdapterThatCouldHaveAUmadNodeWaitsForTheModule(
      String type, boolean loaded, int devices) {
    host.function("0000:10:1b.0", "1d0f", "efa0", "efa", 0).ethernet("efa0").rdmaWithoutUmad(type);
    if (loaded) {
      host.write(RdmaDevice.UMAD_LOADED, 5);
    }
    Checked shared = Checked.text(host, "a.json", clean("configList").replace("ens24np0", "efa0"));
    assertThat(shared.ids("rdma/a")).hasSize(devices);
    assertThat(shared.explanation("rdma/a").contains("load the module ib_umad"))
        .isEqualTo(devices == 0);
    Checked whole =
        Checked.text(
            host,
            "a.yaml",
            "resourceList: [{resourceName: a, selectors: {drivers: [efa], isRdma: true}}]",
            "--allocate",
            "intel.com/a=0000:10:1b.0");
    assertThat(whole.answeredNodes()).hasSize(2).anyMatch(node -> node.contains("uverbs"));
  }
}
