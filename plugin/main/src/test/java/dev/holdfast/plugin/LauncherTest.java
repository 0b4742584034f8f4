package dev.holdfast.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.testkit.Samples;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The archive's launcher and the shipped JVM flags. */
@EnabledOnOs(OS.LINUX)
class LauncherTest {
  private static final String DEVICE = "/dev/usb-Müller-if00";

  @TempDir Path node;

  @Test
  void namesOutsideAsciiWorkWhateverTheCallersLocale() throws Exception {
    ProcessBuilder launcher =
        new ProcessBuilder("sh", layOutArchive().toString(), "check", "--output", "json");
    launcher.environment().putAll(nodeWithNamesOutsideAscii());
    Process process = launcher.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    String report = new String(process.getInputStream().readAllBytes(), UTF_8);
    Checked checked = new Checked(process.waitFor(), Json.parse(report));

    String id =
        HexFormat.of()
            .formatHex(MessageDigest.getInstance("SHA-1").digest(("0" + DEVICE).getBytes(UTF_8)));
    assertThat(checked.ids("devic.es/named")).containsExactly(id);
    assertThat(checked.ids("devic.es/matched")).containsExactly(id);
    assertThat(report).doesNotContain("\"healthy\":false");
    assertThat(checked.warnings()).hasSize(3).allMatch(text -> text.startsWith("geräte.json:"));
    assertThat(checked.warnings().getLast()).contains("overlaps with devic.es/named in " + DEVICE);
  }

  @Test
  void aMissingUtf8LocaleOnlyCausesWarnings() throws Exception {
    try (PluginProcess check =
        new PluginProcess(node, nodeWithNamesOutsideAscii(), "check", "--output", "json")) {
      assertThat(check.process.waitFor()).as(check::log).isZero();
      Checked checked = new Checked(0, Json.parse(Files.readString(check.output)));
      assertThat(checked.warnings()).filteredOn(text -> text.contains("set LC_ALL")).hasSize(2);
    }
  }

  /** A shell makes the names, because this JVM may have no UTF-8 locale itself. */
  private Map<String, String> nodeWithNamesOutsideAscii() throws Exception {
    Files.writeString(
        node.resolve("create.sh"),
        """
        mkdir -p host/dev config
        touch host%1$s
        echo '{"devices": [{"name": "named", "groups": [{"paths": [{"path": "%1$s"}]}]},
          {"name": "matched", "groups": [{"paths": [{"path": "/dev/usb-*"}]}]}]}' >config/geräte.json
        """
            .formatted(DEVICE));
    assertThat(new ProcessBuilder("sh", "create.sh").directory(node.toFile()).start().waitFor())
        .isZero();
    return Map.of(
        "LC_ALL", "C",
        "HOLDFAST_CONFIG", node.resolve("config").toString(),
        "HOLDFAST_HOST_ROOT", node.resolve("host").toString());
  }

  private Path layOutArchive() throws IOException {
    Path home = node.resolve("holdfast");
    for (String directory : List.of("bin", "etc", "lib")) {
      Files.createDirectories(home.resolve(directory));
    }
    Files.createSymbolicLink(home.resolve("runtime"), Path.of(System.getProperty("java.home")));
    Files.writeString(home.resolve("etc/plugin.args"), flags("plugin"));
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest
        .getMainAttributes()
        .put(
            Attributes.Name.CLASS_PATH,
            Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> Path.of(entry).toUri().toString())
                .collect(Collectors.joining(" ")));
    new JarOutputStream(Files.newOutputStream(home.resolve("lib/plugin.jar")), manifest).close();
    return Files.copy(
        Samples.root().resolve("packaging/dist/launcher"), home.resolve("bin/holdfast-plugin"));
  }

  private static String flags(String program) throws IOException {
    Path dist = Samples.root().resolve("packaging/dist");
    return Files.readString(dist.resolve("common.args"))
        + Files.readString(dist.resolve(program + ".args"));
  }
}
