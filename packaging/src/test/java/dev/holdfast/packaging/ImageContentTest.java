package dev.holdfast.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImageContentTest {
  @TempDir Path directory;

  @Test
  void theEnvironmentAsksForUtf8() throws Exception {
    Files.createDirectory(directory.resolve("amd64"));
    assertThat(
            new Recipe(directory, "scratch", "1", "abc", "https://a.example/b")
                .forArchitecture("amd64")
                .toContainerBuildPlan()
                .getEnvironment())
        .containsEntry("LC_ALL", "C.UTF-8");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void anImageWithoutABaseHasWhatGlibcLoadsAtRunTime() throws Exception {
    Path dist = Files.createDirectory(directory.resolve("dist"));
    Files.createSymbolicLink(dist.resolve("runtime"), Path.of(System.getProperty("java.home")));
    Path layer = directory.resolve("layer");
    Process script =
        new ProcessBuilder(
                "bash",
                "-euc",
                ". scripts/lib/tools.sh; . scripts/lib/image.sh; DIST=$0; copy_system_libraries $1",
                dist.toString(),
                layer.toString())
            .directory(Path.of(System.getProperty("holdfast.root")).toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(script.getInputStream().readAllBytes(), UTF_8);
    assertThat(script.waitFor()).as(output).isZero();
    try (Stream<Path> files = Files.walk(layer)) {
      assertThat(files.map(file -> String.valueOf(file.getFileName())))
          .contains(
              "libc.so.6", "libnss_dns.so.2", "libnss_files.so.2", "libresolv.so.2", "LC_CTYPE");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "https://a.example/b/c.git, https://a.example/b/c",
    "https://a.example/b/c, https://a.example/b/c",
    "https://user:token@a.example/b/c.git, https://a.example/b/c",
    "git@a.example:b/c.git, https://a.example/b/c",
    "/srv/c.git, ''"
  })
  @EnabledOnOs(OS.LINUX)
  void theSourceIsTheRemotesWebAddress(String remote, String source) {
    String script =
        "git() { echo \"$0\"; }; unset HOLDFAST_SOURCE; . \"$1\"; printf %s \"$SOURCE\"";
    assertThat(Shell.must("bash", "-c", script, remote, Samples.root() + "/scripts/lib/dist.sh"))
        .isEqualTo(source);
  }
}
