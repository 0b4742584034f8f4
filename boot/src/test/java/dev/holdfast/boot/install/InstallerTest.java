package dev.holdfast.boot.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.Directories;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InstallerTest {
  private static final Path ON_HOST = Path.of("/opt/holdfast-boot");

  @TempDir Path root;
  private Installer installer;

  @BeforeEach
  void layOutAnImage() throws IOException {
    installer =
        new Installer(
            root.resolve("image"),
            Files.createDirectories(root.resolve("boot")),
            root.resolve("units"));
    for (String file :
        List.of(
            "runtime/bin/java",
            "lib/native/epoll.so",
            "lib/grpc.jar",
            "lib/client-java.jar",
            "host/boot.args",
            "host/holdfast-boot")) {
      AtomicFiles.replace(installer.home().resolve(file), file, "rwxr-xr-x", false);
    }
    Files.copy(
        Samples.root().resolve("packaging/dist/holdfast-boot.service"),
        installer.home().resolve("host/holdfast-boot.service"));
    try (ZipOutputStream jar =
        new ZipOutputStream(Files.newOutputStream(installer.home().resolve("lib/boot.jar")))) {
      jar.putNextEntry(new ZipEntry("META-INF/MANIFEST.MF"));
      jar.write("Class-Path: grpc.jar\n".getBytes(UTF_8));
    }
  }

  @Test
  void theUnitFollowsUpgradesAndOnlyTheLastTwoBuildsAndOtherPeoplesFilesStay() throws IOException {
    Files.writeString(root.resolve("boot/notes"), "mine");
    for (char build : "abbc".toCharArray()) {
      install(build, Map.of());
    }
    assertThat(Directories.names(installer.programs()))
        .containsExactly(name('b'), name('c'), "notes");
    assertThat(unit())
        .contains("ExecStart=/opt/holdfast-boot/" + name('c') + "/bin/holdfast-boot\n");
    assertThat(root.resolve("boot/" + name('c') + "/bin/holdfast-boot")).isExecutable();
    assertThat(Directories.names(root.resolve("boot/" + name('c') + "/lib")))
        .containsExactly("boot.jar", "grpc.jar", "native");

    installer.uninstall();
    installer.uninstall();
    assertThat(Directories.names(installer.programs())).containsExactly("notes");
    assertThat(Directories.names(installer.units())).containsExactly("multi-user.target.wants");
    assertThat(installer.units().resolve("multi-user.target.wants")).isEmptyDirectory();
  }

  @Test
  void aCopyThatFailsLeavesTheLastInstallationInUse() throws IOException {
    install('a', Map.of());
    Files.move(installer.home().resolve("lib/grpc.jar"), root.resolve("grpc.jar"));
    assertThatThrownBy(() -> install('b', Map.of())).isInstanceOf(IOException.class);
    assertThat(unit()).contains(name('a'));
    Files.move(root.resolve("grpc.jar"), installer.home().resolve("lib/grpc.jar"));
    install('b', Map.of());
    assertThat(Directories.names(installer.programs())).containsExactly(name('a'), name('b'));
  }

  @Test
  void aValueStaysOneValueInTheUnit() throws IOException {
    install('a', Map.of("A", "x\"\nExecStartPre=/bin/true %h $1 \\"));
    assertThat(unit().lines())
        .contains("Environment=\"A=x\\\"\\nExecStartPre=/bin/true %%h $1 \\\\\"");
  }

  private void install(char build, Map<String, String> variables) throws IOException {
    Files.writeString(
        installer.home().resolve("host/build"), String.valueOf(build).repeat(16) + "\n");
    installer.install(ON_HOST, variables);
  }

  private String unit() throws IOException {
    return Files.readString(
        installer.units().resolve("multi-user.target.wants/holdfast-boot.service"));
  }

  private static String name(char build) {
    return "build-" + String.valueOf(build).repeat(16);
  }
}
