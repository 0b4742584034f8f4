package dev.holdfast.plugin.family.generic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.config.ConfigFiles;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.config.PoolVersion;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.settings.Families;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeviceFlagsTest {
  private static final String FUSE =
      "{name: fuse, groups: [{count: 2, paths: [{path: /dev/fuse}]}]}";

  @TempDir Path root;
  @TempDir Path config;
  private FakeHost host;

  @BeforeEach
  void hostWithFuse() {
    host = new FakeHost(root);
    host.node("/dev/fuse");
  }

  @Test
  void aBadFlagDoesNotStopTheOthers() {
    Checked checked =
        Checked.run(
            config, root, "--device", "name: [", "--device=" + FUSE, "--device=", "--domain=a.b");
    assertThat(checked.ids("a.b/fuse")).hasSize(2);
    assertThat(checked.errors())
        .satisfiesExactly(
            error -> assertThat(error).startsWith("command line[--device 1]:1:"),
            error -> assertThat(error).contains("[--device 3]: is empty"));
    assertThat(checked.warnings()).isEmpty();
  }

  @Test
  void flagsReplaceOnlyTheGenericDevicesOfFiles() throws IOException {
    Files.writeString(config.resolve("config.yaml"), "domain: squat.ai\ndevices: [{name: old}]");
    Files.writeString(config.resolve("rdma.json"), Samples.text("user-configs/rdma-98.json"));
    Checked checked = Checked.run(config, root, "--device", FUSE);
    assertThat(checked.resources())
        .hasSize(5)
        .contains("squat.ai/fuse")
        .doesNotContain("squat.ai/old");
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("config.yaml: --device flags replace");
  }

  @Test
  void aFileWithOnlyADomainIsValidOnlyBesideFlags() throws IOException {
    Files.writeString(config.resolve("config.yaml"), "domain: squat.ai");
    assertThat(Checked.run(config, root, "--device", FUSE).status()).isZero();
    assertThat(Checked.run(config, root).errors())
        .singleElement()
        .asString()
        .contains("devices has no value");
  }

  @Test
  void brokenFlagsFallBackToTheStoredOnes() {
    Storage stored =
        storing("command line", Json.compact(List.of("--device=" + FUSE, "--domain=a.b")));
    assertThat(served(config, "name: [", stored)).containsExactly("a.b/fuse");
  }

  @Test
  void flagsAlsoReplaceTheDevicesOfAStoredFile() {
    Storage stored = storing("config.yaml", "devices: [{name: old}]");
    assertThat(served(config.resolve("missing"), FUSE, stored)).containsExactly("devic.es/fuse");
  }

  @Test
  void aFlagMayBeJsonIndentedWithTabs() {
    assertThat(Checked.run(config, root, "--device", "{\n\t\"name\":\t\"it\"\n}").resources())
        .containsExactly("devic.es/it");
  }

  @Test
  void aWholeDaemonSetIsRead() {
    Checked checked =
        Checked.text(
            host,
            "manifest.yaml",
            """
            kind: ServiceAccount
            apiVersion: v1
            ---
            kind: DaemonSet
            apiVersion: apps/v1
            spec:
              template:
                spec:
                  containers:
                  - args: [--log-level, debug, --device, 'FUSE']
                    env: [{name: DOMAIN, value: a.b}]
            """
                .replace("FUSE", FUSE));
    assertThat(checked.ids("a.b/fuse")).hasSize(2);
    assertThat(checked.json().get("problems").items()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"env: [{name: DOMAIN, value: a.b}]", "args: [--domain, a.b]"})
  void aDaemonSetsDomainAppliesToTheFileInItsConfigMap(String setting) {
    Checked checked = withContainers("{" + setting + "}, {name: sidecar}");
    assertThat(checked.resources()).containsExactly("a.b/fuse");
    assertThat(checked.json().get("problems").items()).isEmpty();
  }

  @Test
  void aFileIsRefusedIfTheContainersBesideItHaveDifferentDomains() {
    Checked checked = withContainers("{args: [--domain=a.b]}, {args: [--domain=c.d]}");
    assertThat(checked.resources()).isEmpty();
    assertThat(checked.errors()).singleElement().asString().contains("\"a.b\", \"c.d\"");
  }

  private Checked withContainers(String containers) {
    return Checked.text(
        host,
        "manifest.yaml",
        """
        {kind: ConfigMap, data: {config.yaml: '{domain: in.file, devices: [%s]}'}}
        ---
        {kind: DaemonSet, spec: {template: {spec: {containers: [%s]}}}}
        """
            .formatted(FUSE, containers));
  }

  @Test
  void anUnquotedSerialInAFlagKeepsItsZeros() throws SyntaxException {
    Problems problems = new Problems();
    assertThat(
            Scalars.IN_FLAG.serial(
                Field.root(Syntax.parse("a.yaml", "00000010").getFirst(), problems)))
        .containsExactly("00000010", "8");
    assertThat(problems.all()).singleElement().asString().contains("in quotes");
  }

  private Storage storing(String file, String text) {
    StateDirectory state = new StateDirectory(root.resolve("state"));
    state.open("config.json").write(Map.of(file, text));
    assertThat(state.flush()).isEmpty();
    return new StateDirectory(root.resolve("state")).open("config.json");
  }

  private static List<String> served(Path config, String device, Storage stored) {
    ConfigLoader loader = Families.loader(FamilyOptions.DEFAULTS);
    ConfigFiles files =
        new ConfigFiles(
            new ConfigSource(List.of(config), List.of("--device=" + device)), loader, stored);
    files.restore();
    files.reload();
    return Plan.of(loader.families(), files.served(), Optional.empty(), List.of()).pools().stream()
        .map(PoolVersion::definition)
        .map(pool -> pool.name().toString())
        .toList();
  }
}
