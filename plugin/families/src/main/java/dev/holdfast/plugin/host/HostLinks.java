package dev.holdfast.plugin.host;

import dev.holdfast.common.files.HostRoot;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Looks up the host's files, following links as {@link HostRoot} does. */
public final class HostLinks {
  private HostLinks() {}

  /** Where the path leads, as a path in this process; empty if it leads nowhere. */
  public static Optional<Path> follow(HostFiles files, String hostPath) {
    return walk(files, hostPath, /* followLast= */ true, _ -> {});
  }

  /** Every directory, link and file that following the path passes, as paths in this process. */
  public static List<Path> passed(HostFiles files, String hostPath) {
    List<Path> passed = new ArrayList<>();
    var _ = walk(files, hostPath, /* followLast= */ true, passed::add);
    return passed;
  }

  /** Whether the path names anything, even a dangling link. */
  public static boolean isListed(HostFiles files, String hostPath) {
    return walk(files, hostPath, /* followLast= */ false, _ -> {}).isPresent();
  }

  /** Why this process cannot look the path up, in which case it seems to lead nowhere. */
  public static Optional<String> encodingFault(String hostPath) {
    try {
      var _ = Path.of(hostPath);
      return Optional.empty();
    } catch (InvalidPathException e) {
      return Optional.of(
          Text.quote(hostPath)
              + " cannot be looked up, because file names are read as "
              + System.getProperty("sun.jnu.encoding")
              + "; set LC_ALL to a UTF-8 locale that is installed");
    }
  }

  private static Optional<Path> walk(
      HostFiles files, String hostPath, boolean followLast, Consumer<Path> visitor) {
    HostRoot.Lookup mustExist =
        file -> {
          BasicFileAttributes found =
              Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
          visitor.accept(file);
          return found.isSymbolicLink();
        };
    try {
      return Optional.of(
          new HostRoot(files.root()).resolve(Path.of(hostPath), followLast, mustExist));
    } catch (IOException | InvalidPathException e) {
      return Optional.empty();
    }
  }
}
