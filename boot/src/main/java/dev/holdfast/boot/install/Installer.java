package dev.holdfast.boot.install;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.HostRoot;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Installs the program on the host, in a directory for each build, and enables its unit. systemd
 * need not be told, because the unit runs only at the next boot.
 *
 * @param home the image's files
 * @param dir the host's directory for the program
 * @param unitDir the host's directory for systemd's units
 */
public record Installer(Path home, HostRoot host, Path dir, Path unitDir) {
  private static final Logger LOG = LoggerFactory.getLogger(Installer.class);
  private static final String UNIT = "holdfast-boot.service";
  private static final String LAUNCHER = "bin/holdfast-boot";
  private static final Pattern BUILD = Pattern.compile("build-[0-9a-f]{16}(\\.part)?");

  /**
   * A failure leaves the last installation working. The unit waits for the mounts that have the
   * host's directories in {@code reads}.
   */
  public void install(Map<String, String> variables, List<Path> reads) throws IOException {
    String build = "build-" + Files.readString(home.resolve("host/build")).strip();
    if (!Files.isDirectory(programs().resolve(build))) {
      copyProgram(build);
    }
    if (!Files.isExecutable(programs().resolve(build).resolve("runtime/bin/java"))) {
      removeBuilds(build::equals);
      throw new IOException(dir + " is on a file system that is mounted with noexec");
    }
    Path unit = units().resolve(UNIT);
    String old = Files.exists(unit) ? Files.readString(unit) : "";
    String text = unit(dir.resolve(build).resolve(LAUNCHER), variables, reads);
    if (!text.equals(old)) {
      AtomicFiles.replace(unit, text, "rw-r--r--", /* durable= */ true);
      // The build before this one may be running, if the pod starts after a reboot.
      removeBuilds(name -> !name.equals(build) && !old.contains("/" + name + "/"));
    }
    if (!Files.isSymbolicLink(wantedBy())) {
      Path wants = Files.createDirectories(requireNonNull(wantedBy().getParent()));
      Files.createSymbolicLink(wantedBy(), Path.of("..", UNIT));
      force(wants);
    }
    LOG.info("{} will run {} at the next boot", UNIT, dir.resolve(build));
  }

  /** Whether the host has the unit, and has it enabled. */
  public boolean isEnabled() {
    try {
      return Files.exists(wantedBy());
    } catch (IOException e) {
      return false;
    }
  }

  /** {@code reports} is the host's directory for report.json. */
  public void uninstall(Path reports) throws IOException {
    removeUnit();
    removeProgram();
    if (Files.exists(host.resolve(reports))) {
      delete(host.resolve(reports));
    }
  }

  /** Removes what an installation in other directories has left. */
  void removeCopyOf(Installer earlier) throws IOException {
    if (isElsewhere(earlier.units(), units())) {
      earlier.removeUnit();
    }
    if (isElsewhere(earlier.programs(), programs())) {
      earlier.removeProgram();
    }
  }

  /** A link or a bind mount can give one directory two paths. */
  private static boolean isElsewhere(Path earlier, Path present) throws IOException {
    return Files.exists(earlier) && !(Files.exists(present) && Files.isSameFile(earlier, present));
  }

  private void removeUnit() throws IOException {
    Files.deleteIfExists(wantedBy());
    boolean removed = Files.deleteIfExists(units().resolve(UNIT));
    LOG.info("{} {} in {}", removed ? "Removed" : "There is no", UNIT, unitDir);
  }

  private void removeProgram() throws IOException {
    removeBuilds(_ -> true);
    // This fails if anyone else has files there, which then stay.
    var _ = programs().toFile().delete();
  }

  private Path programs() throws IOException {
    return host.resolve(dir);
  }

  private Path units() throws IOException {
    return host.resolve(unitDir);
  }

  private Path wantedBy() throws IOException {
    return units().resolve("multi-user.target.wants").resolve(UNIT);
  }

  private String unit(Path launcher, Map<String, String> variables, List<Path> reads)
      throws IOException {
    String settings =
        variables.entrySet().stream()
            .map(variable ->
                "Environment=" + quote(variable.getKey() + "=" + variable.getValue()) + "\n")
            .collect(Collectors.joining());
    String mounts =
        Stream.concat(Stream.of(dir), reads.stream())
            .map(path -> quote(path.toString()))
            .collect(Collectors.joining(" "));
    return Files.readString(home.resolve("host").resolve(UNIT))
        .replaceFirst(
            "(?m)^RequiresMountsFor=.*", Matcher.quoteReplacement("RequiresMountsFor=" + mounts))
        .replaceFirst("(?m)^(?=EnvironmentFile=)", Matcher.quoteReplacement(settings))
        .replaceFirst(
            "(?m)^ExecStart=.*", Matcher.quoteReplacement("ExecStart=/bin/sh " + launcher));
  }

  private static String quote(String text) {
    return '"'
        + Text.oneLine(text.replace("\\", "\\\\").replace("\"", "\\\"").replace("%", "%%"))
        + '"';
  }

  /** A directory gets its name only when all of it is on the disk. */
  private void copyProgram(String build) throws IOException {
    Path part = programs().resolve(build + ".part");
    removeBuilds(name -> name.endsWith(".part"));
    // An image for another architecture than its build machine's has no cache.
    for (String name : List.of("runtime", "lib", "cache/plugin.aot")) {
      if (Files.exists(home.resolve(name))) {
        copy(home.resolve(name), part.resolve(name));
      }
    }
    copy(home.resolve("host/holdfast-boot"), part.resolve(LAUNCHER));
    copy(home.resolve("host/boot.args"), part.resolve("etc/boot.args"));
    Files.move(part, programs().resolve(build), StandardCopyOption.ATOMIC_MOVE);
  }

  private static void copy(Path from, Path to) throws IOException {
    for (Path file : walk(from)) {
      if (Files.isRegularFile(file)) {
        Path copy = to.resolve(from.relativize(file));
        Files.createDirectories(requireNonNull(copy.getParent()));
        Files.copy(file, copy);
        // The JVM uses its cache only with jars that have their original times.
        Files.setLastModifiedTime(copy, Files.getLastModifiedTime(file));
        force(copy);
      }
    }
  }

  /** It deletes only what it has made, in case the directory is shared by mistake. */
  private void removeBuilds(Predicate<String> which) throws IOException {
    for (String name : Directories.names(programs())) {
      if (BUILD.matcher(name).matches() && which.test(name)) {
        delete(programs().resolve(name));
      }
    }
  }

  private static void delete(Path top) throws IOException {
    for (Path file : walk(top).reversed()) {
      Files.delete(file);
    }
  }

  private static void force(Path file) throws IOException {
    try (FileChannel written = FileChannel.open(file)) {
      written.force(true);
    }
  }

  private static List<Path> walk(Path top) throws IOException {
    try (Stream<Path> files = Files.walk(top)) {
      return files.toList();
    }
  }
}
