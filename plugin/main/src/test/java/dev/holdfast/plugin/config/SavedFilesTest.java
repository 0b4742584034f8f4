package dev.holdfast.plugin.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.Checked;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Unchecked;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files as people save them, and their mistakes. */
class SavedFilesTest {
  private static final String RDMA =
      """
      {"configList": [
        {"resourceName": "a", "rdmaHcaMax": 3, "selectors": {"vendors": ["15b3"]}}
      ]}
      """;

  @TempDir Path config;
  @TempDir static Path root;

  @BeforeAll
  static void host() {
    FakeHost.standard(root, 0);
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8,true",
    "UTF-32LE,false",
    "UTF-16LE,true",
    "UTF-16BE,true",
    "UTF-16LE,false",
    "UTF-16BE,false"
  })
  void windowsEncodingsLoadWithANote(Charset charset, boolean marked) throws IOException {
    Map<String, String> files =
        Map.of(
            "rdma.json",
            RDMA,
            "poolconfig-a.yaml",
"""
pools:
  exclusive:
    cpus: 1-2
nodeSelector:
  a: b
""",
            "generic.toml",
"""
domain = 'a.b'
[[devices]]
name = 'it'
groups = [{paths = [{path = '/dev'}]}]
""");
    files.forEach(this::write);
    Checked clean = check();
    for (String name : files.keySet()) {
      Files.writeString(
          config.resolve(name),
          (marked ? "\ufeff" : "") + files.get(name).replace("\n", "\r\n"),
          charset);
    }
    Checked saved = check();
    assertThat(clean.resources()).hasSize(3);
    assertThat(saved.json().get("resources")).isEqualTo(clean.json().get("resources"));
    assertThat(saved.warnings()).hasSize(3).allMatch(note -> note.contains("before a rollback"));
  }

  @Test
  void latin1InACommentLoadsWithAWarning() throws IOException {
    Files.writeString(
        config.resolve("a.yaml"), "# Ger\u00e4te\n" + RDMA, StandardCharsets.ISO_8859_1);
    Checked checked = check();
    assertThat(checked.ids("rdma/a")).hasSize(3);
    assertThat(checked.warnings()).singleElement().asString().contains("not valid UTF-8");
  }

  @Test
  void aBinaryFileIsRefused() throws IOException {
    Files.write(config.resolve("a.json"), new byte[] {0x1f, (byte) 0x8b, 8, 0, 0, 0});
    assertThat(check().errors()).singleElement().asString().contains("save it as UTF-8");
  }

  @Test
  void aCarriageReturnAloneEndsALine() {
    write("g.toml", "domain = 'a.b'\r[[devices]]\rname = 'it'\r");
    assertThat(check().resources()).containsExactly("a.b/it");
  }

  @ParameterizedTest
  @CsvSource({"a.json", "a.yaml", "a"})
  void jsonIndentedWithTabsLoadsUnderAnyName(String name) {
    write(name, RDMA.indent(2).replace("  ", "\t"));
    assertThat(check().ids("rdma/a")).hasSize(3);
  }

  @Test
  void jsonMayHaveAnyWhiteSpaceBetweenItsTokens() {
    for (String space : List.of("", "\t", "\n", " \n\t\n ")) {
      write("a.json", RDMA.replace(" ", "").replaceAll("[\\[\\]{}:,]", space + "$0" + space));
      assertThat(check().ids("rdma/a")).hasSize(3);
    }
  }

  /** Such a file is also valid UTF-8, so kubectl does not put it under binaryData. */
  @Test
  void aConfigMapsDataMayBeUtf16WithoutAMark() {
    String utf16 = new String(RDMA.getBytes(StandardCharsets.UTF_16LE), StandardCharsets.UTF_8);
    write(
        "map.json",
        Json.compact(
            Json.object().with("kind", "ConfigMap").with("data", Map.of("a.json", utf16))));
    assertThat(check().ids("rdma/a")).hasSize(3);
  }

  @Test
  void keysMatchInAnyCase() {
    write("a.json", RDMA.replace("configList", "CONFIGLIST").replace("rdmaHcaMax", "RdmaHCAMax"));
    Checked checked = check();
    assertThat(checked.ids("rdma/a")).hasSize(3);
    assertThat(checked.warnings()).isEmpty();
  }

  @Test
  void anUnknownKeyIsReportedWithTheNearestKnownOne() {
    write("a.json", RDMA.replace("\"rdmaHcaMax\"", "\"resourcePrefx\": \"x\", \"rdmaHcaMax\""));
    Checked checked = check();
    assertThat(checked.ids("rdma/a")).hasSize(3);
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("a.json:2:25", "nearest known key is resourcePrefix");
  }

  @Test
  void aListOfConfigMapsIsOpenedWithItsBinaryData() {
    String utf16 = Base64.getEncoder().encodeToString(RDMA.getBytes(StandardCharsets.UTF_16));
    Object configMap =
        Json.object()
            .with("kind", "ConfigMap")
            .with(
                "data",
                Map.of("README.md", "# Ours", "g.yaml", "devices: [{name: it}]", "bad.json", "{"))
            .with("binaryData", Map.of("rdma.json", utf16));
    write(
        "all.json",
        Json.compact(Json.object().with("kind", "List").with("items", List.of(configMap))));
    Checked checked = check();
    assertThat(checked.resources()).containsExactly("devic.es/it", "rdma/a");
    assertThat(checked.errors()).singleElement().asString().startsWith("all.json[bad.json]:1:2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "x.json|{\"configList\": [~{},~]}|x.json:3:1|no comma before a closing bracket",
        "x.json|{~  // ours~}|x.json:2:3|comment",
        "x.json|{'configList': []}|x.json:1:2|straight double quotes",
        "x.json|{\"configList\": [|x.json:1:17|the file ends too early",
        "x.json|{\"configList\": [{\u201ca\u201d: 1}]}|x.json:1:18|straight double quotes",
        "x.json|{\"configList\": [{} {}]}|x.json:1:20|not valid JSON",
        "x.yaml|pools:~  a: 1~ b: 2|x.yaml:3:2|not valid YAML",
        "x.yaml|pools:~  a: b\bc|x.yaml:2:7|control character",
        "x.toml|domain = \"a\"~name = ?|x.toml:2:8|not valid TOML",
        "x.yaml|pools:~\ta: 1|x.yaml:2:1|indent with spaces",
        "x.json|~```json~{}~```|x.json:2:1|found character '`'",
        "x.toml|# nothing|x.toml|is empty",
        "x.yaml|# nothing|x.yaml|is empty",
        "x.yaml|pool: {}|x.yaml:1:1|one of the keys",
        "x.yaml|pools: {}~devices: []|x.yaml:1:1|different plugins",
        "x.yaml|kind: Pod~apiVersion: v1|x.yaml:1:1|no ConfigMap"
      })
  void aBrokenFileFailsAloneWithALocatedError(
      String name, String text, String place, String advice) {
    write(name, text.replace('~', '\n'));
    write("good.json", RDMA);
    Checked checked = check();
    assertThat(checked.status()).isEqualTo(1);
    assertThat(checked.resources()).containsExactly("rdma/a");
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .startsWith(place + ": ")
        .contains(advice);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{domain: a.b, devices: [{name: it, groups: [{paths: [{path: /dev}]}]}]}",
        "domain: a.b\ndevices: [{name: it, groups: [{paths: [{path: /dev}]}]}]",
        "{\"domain\": \"a.b\", # ours\n"
            + "\"devices\": [{name: it, groups: [{paths: [{path: /dev}]}]},]}"
      })
  void onlyAGenericJsonFileMayBeYaml(String text) {
    write("config.json", text);
    write("rdma.json", RDMA.replace("\"configList\"", "configList"));
    Checked checked = check();
    assertThat(checked.resources()).containsExactly("a.b/it");
    assertThat(checked.ids("a.b/it")).hasSize(1);
    assertThat(checked.errors()).singleElement().asString().contains("rdma.json", "not valid JSON");
  }

  @Test
  void aNoBreakSpaceIsPointedOut() {
    write("g.yaml", "domain: a.b\ndevices:\u00a0[]");
    assertThat(check().warnings())
        .singleElement()
        .asString()
        .startsWith("g.yaml:2:9: found a no-break space");
  }

  @Test
  void allOfAFilesProblemsComeAtOnce() {
    write(
        "g.yaml",
        """
        devices:
        - name: A
          groups:
          - count: x
            paths: [{path: rel, type: T}]
        - groups: 1
        - name: ok
        """);
    Checked checked = check();
    assertThat(checked.errors()).hasSize(6);
    assertThat(checked.resources()).containsExactly("devic.es/ok");
  }

  @Test
  void aNameConflictNamesBothFiles() {
    write("a.json", RDMA.replace("\"a\"", "\"it\""));
    write("b.yaml", "domain: rdma\ndevices: [{name: it}]");
    Checked checked = check();
    assertThat(checked.ids("rdma/it")).hasSize(3);
    assertThat(checked.errors()).singleElement().asString().contains("a.json:2:3", "b.yaml:2:11");
  }

  private void write(String name, String text) {
    Unchecked.run(() -> Files.writeString(config.resolve(name), text));
  }

  private Checked check() {
    return Checked.run(config, root, "--node-label", "a=b");
  }
}
