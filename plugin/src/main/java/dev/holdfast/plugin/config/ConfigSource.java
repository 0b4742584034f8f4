package dev.holdfast.plugin.config;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Lists and reads the config files.
 *
 * @param paths files, and directories of files
 * @param arguments the flags on our own command line that carry config
 */
public record ConfigSource(List<Path> paths, List<String> arguments) {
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
    for (Path file : files) {
      String base = nameOf(file);
      boolean unique = files.stream().filter(other -> nameOf(other).equals(base)).count() == 1;
      String name = unique ? base : file.toString();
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
    if (files.size() > Limits.FILES) {
      throw new IOException(
          "found " + files.size() + " files, and at most " + Limits.FILES + " are read");
    }
    return files;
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
