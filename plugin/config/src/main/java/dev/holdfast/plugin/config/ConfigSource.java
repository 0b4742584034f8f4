package dev.holdfast.plugin.config;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lists and reads the config files.
 *
 * @param paths files, and directories of files
 * @param arguments the flags on our own command line that carry config
 */
public record ConfigSource(List<Path> paths, List<String> arguments, NodeFile nodeFile) {
  /** A file that is read only when needed, since all files together may not fit in memory. */
  public record ConfigFile(String name, Supplier<ConfigText> reader) {
    ConfigText read() {
      return reader.get();
    }
  }

  private static final String COMMAND_LINE = "command line";
  private static final Pattern IGNORED =
      Pattern.compile("(?s)\\..*|#.*#|.*(~|\\.(bak|orig|swp|tmp|md|rpmsave|rpmnew|dpkg-\\w+))");

  public ConfigSource {
    paths = List.copyOf(paths);
    arguments = List.copyOf(arguments);
  }

  public ConfigSource(List<Path> paths, List<String> arguments) {
    this(paths, arguments, NodeFile.NONE);
  }

  public ConfigSource forNode(Optional<String> nodeName) {
    return new ConfigSource(paths, arguments, new NodeFile(nodeName));
  }

  /** Returns a value that differs after any change to the files, and costs only a stat of each. */
  public String stamp() {
    try {
      return files().stream()
          .map(file -> file + "=" + Directories.identity(file))
          .toList()
          .toString();
    } catch (IOException e) {
      return Text.cause(e);
    }
  }

  /** Fails if it cannot tell which files there are, which is not the same as there being none. */
  public List<ConfigFile> list() throws IOException {
    List<Path> files = files();
    List<ConfigFile> listed = new ArrayList<>();
    commandLine().ifPresent(text -> listed.add(new ConfigFile(text.name(), () -> text)));
    Map<String, Long> uses =
        files.stream().collect(Collectors.groupingBy(ConfigSource::nameOf, Collectors.counting()));
    for (Path file : files) {
      String name = uses.getOrDefault(nameOf(file), 0L) == 1 ? nameOf(file) : file.toString();
      listed.add(new ConfigFile(name, () -> read(name, file)));
    }
    return listed;
  }

  /**
   * The arguments as a file with an {@code args} list. That is how config.json stores them, so they
   * have a last good version like any other file.
   */
  Optional<ConfigText> commandLine() {
    return arguments.isEmpty()
        ? Optional.empty()
        : Optional.of(new ConfigText(COMMAND_LINE, Json.compact(arguments)));
  }

  /** Whether there are flags that take precedence over this file. */
  boolean hasFlagsOver(String file) {
    return !arguments.isEmpty() && !file.equals(COMMAND_LINE);
  }

  /** Whether the name is that of a hidden file, a readme, or an editor's backup. */
  static boolean isIgnored(String name) {
    return IGNORED.matcher(name).matches();
  }

  private List<Path> files() throws IOException {
    List<Path> files = new ArrayList<>();
    for (Path path : paths) {
      if (isAbsentNodeFile(path)) {
        continue;
      }
      if (!Files.readAttributes(path, BasicFileAttributes.class).isDirectory()) {
        files.add(path);
        continue;
      }
      // As paths, which keep a name's bytes whatever its encoding.
      try (Stream<Path> entries = Files.list(path)) {
        // Dot names include the directories behind a ConfigMap's links. A link dangles for a moment
        // after its key is removed.
        entries
            .filter(
                file -> !isIgnored(nameOf(file)) && Files.exists(file) && !Files.isDirectory(file))
            .sorted(Comparator.comparing(ConfigSource::nameOf))
            .forEach(files::add);
      } catch (UncheckedIOException e) {
        throw e.getCause();
      }
    }
    boolean perNode = files.stream().anyMatch(file -> nodeFile.isNamed(nameOf(file)));
    checkCount(files.size(), perNode ? Limits.NODE_FILES : Limits.FILES);
    return files;
  }

  /** Not every node has a file of its own. A missing directory is still a mistake. */
  private boolean isAbsentNodeFile(Path path) {
    return nodeFile.isNamed(nameOf(path))
        && Files.notExists(path)
        && Files.isDirectory(path.toAbsolutePath().resolveSibling("."));
  }

  /** The files that this node reads. {@code served} is as for {@link NodeFile#narrow}. */
  List<ConfigFile> listForNode(Set<String> served, ConfigLoader loader) throws IOException {
    List<ConfigFile> files = nodeFile.narrow(list(), served, loader);
    checkCount(files.size() - (arguments.isEmpty() ? 0 : 1), Limits.FILES);
    return files;
  }

  private static void checkCount(int found, int limit) throws IOException {
    if (found > limit) {
      throw new IOException("found " + found + " files, and at most " + limit + " are read");
    }
  }

  private static String nameOf(Path file) {
    return String.valueOf(file.getFileName());
  }

  private static ConfigText read(String name, Path file) {
    // Opening a FIFO would block; the one exception is a pipe given to "check".
    if (!Files.isRegularFile(file) && !file.startsWith("/dev")) {
      return ConfigText.unreadable(name, "is not a plain file; replace it with one");
    }
    try (InputStream in = Files.newInputStream(file)) {
      return ConfigText.decode(name, in.readNBytes(Limits.FILE_BYTES + 1));
    } catch (IOException e) {
      return ConfigText.unreadable(
          name, "cannot be read (" + Text.cause(e) + "); check its owner and mode");
    }
  }
}
