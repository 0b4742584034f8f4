package dev.holdfast.plugin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.plugin.Ran;
import dev.holdfast.plugin.config.ConfigSource.ConfigFile;
import dev.holdfast.plugin.tools.Tool;
import dev.holdfast.testkit.FakeHost;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-config-file /c",
        "--config-file=/c --use-cdi=false",
        "--config-file=/c --resource-prefix=a.b --log-level=10 --log-dir=sriovdp",
        "-config-file=/c -v 10 -logtostderr -alsologtostderr=true -log_dir /l -stderrthreshold=INFO"
            + " -vmodule=a=1",
        "--config /c --v=2 --listen :8080 --log-level=none --"
      })
  void takesTheReplacedPluginsSpellings(String line) throws UsageException {
    Command.Serve serve = serve(line, Map.of("HOLDFAST_CONFIG", "/other"));
    assertThat(serve.config().paths()).containsExactly(Path.of("/c"));
    assertThat(serve.families().cdiDir()).isEmpty();
  }

  @Test
  void aFlagWinsOverItsVariable() throws UsageException {
    Map<String, String> variables =
        Map.of("DOMAIN", "a.b", "PLUGIN_DIRECTORY", "/a", "LOG_LEVEL", "warn");
    assertThat(settings(serve("-logtostderr", variables))).isEqualTo("a.b /a WARN");
    assertThat(settings(serve("--domain c.d --plugin-directory=/c --log-level all", variables)))
        .isEqualTo("c.d /c DEBUG");
  }

  @Test
  void passesFamilyFlagsOn() throws UsageException {
    Command.Serve serve = serve("-use-cdi -resource-prefix a.b", Map.of());
    assertThat(serve.families().cdiDir()).contains(Path.of("/var/run/cdi"));
    assertThat(serve.families().resourcePrefix()).contains("a.b");
  }

  @Test
  void notesAFlagThatHasNoEffect() throws UsageException {
    Command.Serve serve = serve("--listen=:1", Map.of());
    assertThat(serve.notes()).singleElement().asString().startsWith("--listen has no effect");
  }

  @Test
  void theRdmaPluginsKubeletRootOnlyAddsANote() throws UsageException {
    Command.Serve serve = serve("--kubelet-root-dir /data/kubelet", Map.of());
    assertThat(serve.paths()).isEqualTo(serve("-logtostderr", Map.of()).paths());
    assertThat(serve.notes())
        .singleElement()
        .asString()
        .startsWith("--kubelet-root-dir has no effect")
        .contains("kubelet.rootDir");
  }

  @ParameterizedTest
  @CsvSource({"-v,holdfast-plugin", "-version,holdfast-plugin", "--help,Usage:", "check -h,Usage:"})
  void printsTheVersionOrTheHelp(String line, String start) throws UsageException {
    assertThat(((Command.Print) CommandLine.parse(words(line), Map.of())).text()).startsWith(start);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "check --confg=x|nearest known flag is --config",
        "check --config|needs a value",
        "check config.json|goes after --config",
        "check --use-cdi false|--use-cdi=false",
        "check -- --use-cdi|unexpected argument",
        "check --listen -v 10|unexpected argument",
        "check --use-cdi=maybe|use true or false",
        "check --domain=A_B|not a valid resource domain",
        "check --resource-prefix=kubernetes.io|reserved",
        "capture node.tar.gz|goes after --output",
        "check --output xml|use text or json",
        "check --node-label role|KEY=VALUE",
        "check --allocate a|NAME=ID,ID",
        "check --allocate a=1 --allocate b=1|more than once",
        "check --host-root /dev/null|is not a directory"
      })
  void wrongUsageExitsWithAdvice(String line, String advice) {
    Ran ran = Ran.plugin(words(line));
    assertThat(ran.status()).isEqualTo(2);
    assertThat(ran.out()).isEmpty();
    assertThat(ran.err()).contains(advice).hasLineCount(2);
  }

  @Test
  void refusesABadLogLevel() {
    assertThatThrownBy(() -> serve("--log-level=loud", Map.of()))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining("use debug");
  }

  @Test
  void refusesAnImpossiblePath() {
    assertThatThrownBy(() -> CommandLine.parse(List.of("--config=a\0"), Map.of()))
        .isInstanceOf(UsageException.class);
  }

  @Test
  void labelsMayBeListedWithCommas() throws UsageException {
    Command.Run run =
        (Command.Run)
            CommandLine.parse(words("check --node-label a=1,b= --node-label c=3"), Map.of(), root);
    Tool.Check check = (Tool.Check) run.tool();
    assertThat(check.subject().given().labels()).contains(Map.of("a", "1", "b", "", "c", "3"));
  }

  @Test
  void theReplacedPluginsPathsCountOnlyWithoutOurOwnDirectory() throws UsageException {
    FakeHost files = new FakeHost(root);
    assertThat(defaultPaths()).containsExactly("etc/holdfast");
    List.of(
            "/k8s-rdma-shared-dev-plugin/config.json",
            "/etc/pcidp/config.json",
            "/etc/cpu-pooler/poolconfig-a",
            "/etc/generic-device-plugin/config.yaml",
            "/etc/generic-device-plugin/config")
        .forEach(files::node);
    assertThat(defaultPaths())
        .containsExactly(
            "k8s-rdma-shared-dev-plugin/config.json",
            "etc/pcidp/config.json",
            "etc/cpu-pooler",
            "etc/generic-device-plugin/config.yaml");
    files.directory("/etc/holdfast");
    assertThat(defaultPaths()).containsExactly("etc/holdfast");
  }

  @Test
  void deviceFlagsNeedNoConfigDirectory() throws UsageException, IOException {
    assertThat(serve("--device={}", Map.of()).config().list())
        .map(ConfigFile::name)
        .containsExactly("command line");
  }

  private List<String> defaultPaths() throws UsageException {
    return serve("--config=", Map.of()).config().paths().stream()
        .map(path -> root.relativize(path).toString())
        .toList();
  }

  private Command.Serve serve(String line, Map<String, String> variables) throws UsageException {
    return (Command.Serve) CommandLine.parse(words(line), variables, root);
  }

  private static String settings(Command.Serve serve) {
    return serve.families().domain().orElseThrow()
        + " "
        + serve.paths().pluginDir()
        + " "
        + serve.log().level();
  }

  private static List<String> words(String line) {
    return List.of(line.split(" ", -1));
  }
}
