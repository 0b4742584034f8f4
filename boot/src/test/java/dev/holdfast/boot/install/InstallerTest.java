package dev.holdfast.boot.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.boot.BootInstall;
import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.HostRoot;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InstallerTest {
  private static final Path ON_HOST = Path.of("/opt/holdfast-boot");

  @TempDir Path root;
  private Installer installer;
  private Path programs;

  @BeforeEach
  void layOutAnImage() throws IOException {
    installer =
        new Installer(root.resolve("image"), new HostRoot(root), ON_HOST, Path.of("/units"));
    programs = Files.createDirectories(root.resolve("boot"));
    Files.createSymbolicLink(
        Files.createDirectories(root.resolve("opt")).resolve("holdfast-boot"),
        Path.of("/units/../boot"));
    for (String file :
        List.of(
            "runtime/bin/java",
            "lib/native/epoll.so",
            "lib/grpc.jar",
            "cache/plugin.aot",
            "host/boot.args",
            "host/holdfast-boot")) {
      AtomicFiles.replace(installer.home().resolve(file), file, "rwxr-xr-x", false);
    }
    Files.copy(
        Samples.root().resolve("packaging/dist/holdfast-boot.service"),
        installer.home().resolve("host/holdfast-boot.service"));
    Files.setLastModifiedTime(installer.home().resolve("lib/grpc.jar"), FileTime.fromMillis(1000));
  }

  @Test
  void theUnitFollowsUpgradesAndOnlyTheLastTwoBuildsAndOtherPeoplesFilesStay() throws IOException {
    Files.writeString(root.resolve("boot/notes"), "mine");
    for (char build : "abbc".toCharArray()) {
      install(build, Map.of());
    }
    assertThat(Directories.names(programs)).containsExactly(name('b'), name('c'), "notes");
    assertThat(unit())
        .contains(
            "ExecStart=/bin/sh /opt/holdfast-boot/" + name('c') + "/bin/holdfast-boot\n",
            "RequiresMountsFor=\"/opt/holdfast-boot\" \"/my disk/kubelet\"\n");
    assertThat(root.resolve("boot/" + name('c') + "/bin/holdfast-boot")).isExecutable();
    assertThat(programs.resolve(name('c') + "/cache/plugin.aot")).exists();
    assertThat(Files.getLastModifiedTime(programs.resolve(name('c') + "/lib/grpc.jar")))
        .isEqualTo(FileTime.fromMillis(1000));

    installer.uninstall(Path.of("/reports"));
    installer.uninstall(Path.of("/reports"));
    assertThat(Directories.names(programs)).containsExactly("notes");
    assertThat(Directories.names(root.resolve("units"))).containsExactly("multi-user.target.wants");
    assertThat(root.resolve("units").resolve("multi-user.target.wants")).isEmptyDirectory();
  }

  @Test
  void aCopyThatFailsLeavesTheLastInstallationInUse() throws IOException {
    install('a', Map.of());
    Files.move(installer.home().resolve("host/boot.args"), root.resolve("boot.args"));
    assertThatThrownBy(() -> install('b', Map.of())).isInstanceOf(IOException.class);
    assertThat(unit()).contains(name('a'));
    Files.move(root.resolve("boot.args"), installer.home().resolve("host/boot.args"));
    install('b', Map.of());
    assertThat(Directories.names(programs)).containsExactly(name('a'), name('b'));
  }

  @Test
  void aValueStaysOneValueInTheUnit() throws IOException {
    install('a', Map.of("A", "x\"\nExecStartPre=/bin/true %h $1 \\"));
    assertThat(unit().lines())
        .contains("Environment=\"A=x\\\"\\nExecStartPre=/bin/true %%h $1 \\\\\"");
  }

  @Test
  void aRemovalLeavesNoDirectoryOfItsOwn() throws IOException {
    install('a', Map.of());
    AtomicFiles.replace(root.resolve("reports/report.json"), "", "rw-------", false);
    installer.uninstall(Path.of("/reports"));
    assertThat(programs).doesNotExist();
    assertThat(root.resolve("reports")).doesNotExist();
  }

  @Test
  void theInitContainerLeavesEachFailureToTheWatchdog() throws Exception {
    NodePaths paths =
        new NodePaths(root, root, root.resolve("control.sock"), root, Optional.empty());
    Path build = installer.home().resolve("host/build");
    InitContainer container = new InitContainer(installer, paths, Duration.ofMinutes(1));
    container.install(Map.of(), List.of(), List.of());
    assertThat(BootInstall.read(paths).orElseThrow().outcome())
        .isEqualTo(BootInstall.Outcome.NOT_ADDED);
    assertThat(BootInstall.read(paths).orElseThrow().problem())
        .contains("reboots are not covered", "host/build");

    Files.writeString(build, "a".repeat(16));
    container.install(Map.of(), List.of(), List.of("a wrong timeout"));
    assertThat(BootInstall.read(paths).orElseThrow().outcome())
        .isEqualTo(BootInstall.Outcome.ADDED);
    assertThat(BootInstall.read(paths).orElseThrow().problem())
        .contains("the default", "a wrong timeout");
    container.install(Map.of(), List.of(), List.of());
    assertThat(BootInstall.read(paths)).contains(new BootInstall(BootInstall.Outcome.KEPT, ""));

    // A pipe without a writer blocks its reader, as a file system that does not answer would.
    Files.delete(build);
    assertThat(new ProcessBuilder("mkfifo", build.toString()).start().waitFor()).isZero();
    new InitContainer(installer, paths, Duration.ofMillis(100))
        .install(Map.of(), List.of(), List.of());
    assertThat(BootInstall.read(paths).orElseThrow().problem()).contains("did not answer");
  }

  @Test
  void noCopyStaysBehindWhenTheDirectoriesChange() throws Exception {
    Files.writeString(installer.home().resolve("host/build"), "a".repeat(16));
    container("/opt/a", "/units").install(Map.of(), List.of(), List.of());
    container("/opt/b", "/units").install(Map.of(), List.of(), List.of());
    assertThat(root.resolve("opt/a")).doesNotExist();
    assertThat(unit()).contains("/opt/b/");

    container("/opt/b", "/other").install(Map.of(), List.of(), List.of());
    assertThat(root.resolve("units/holdfast-boot.service")).doesNotExist();
    assertThat(root.resolve("opt/b/" + name('a'))).exists();

    container("/opt/default", "/default").uninstall();
    try (Stream<Path> files = Files.walk(root)) {
      assertThat(
              files
                  .filter(file -> !file.startsWith(installer.home()))
                  .map(root::relativize)
                  .map(Path::toString))
          .noneMatch(file -> file.matches(".*(service|build-|boot-place).*"));
    }
  }

  private InitContainer container(String dir, String unitDir) {
    return new InitContainer(
        new Installer(installer.home(), installer.host(), Path.of(dir), Path.of(unitDir)),
        new NodePaths(
            root,
            Path.of("/plugins"),
            root.resolve("control.sock"),
            Path.of("/state"),
            Optional.empty()),
        Duration.ofMinutes(1));
  }

  private void install(char build, Map<String, String> variables) throws IOException {
    Files.writeString(
        installer.home().resolve("host/build"), String.valueOf(build).repeat(16) + "\n");
    installer.install(variables, List.of(Path.of("/my disk/kubelet")));
  }

  private String unit() throws IOException {
    return Files.readString(
        root.resolve("units").resolve("multi-user.target.wants/holdfast-boot.service"));
  }

  private static String name(char build) {
    return "build-" + String.valueOf(build).repeat(16);
  }
}
