package dev.holdfast.plugin.host;

import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/** Follows links as the host would: an absolute target starts at the host's root, not at ours. */
public final class HostLinks {
  /** The kernel's own bound. */
  private static final int MAX_LINKS = 40;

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
    try {
      Deque<Path> remaining = new ArrayDeque<>();
      Path.of(hostPath).forEach(remaining::add);
      Path at = files.root();
      int links = 0;
      while (!remaining.isEmpty()) {
        Path name = remaining.remove();
        if (name.toString().equals("..")) {
          at =
              at.equals(files.root())
                  ? at
                  : Objects.requireNonNullElse(at.getParent(), files.root());
        } else if (!name.toString().equals(".")) {
          Path next = at.resolve(name);
          boolean link =
              Files.readAttributes(next, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
                  .isSymbolicLink();
          visitor.accept(next);
          if (!link || (remaining.isEmpty() && !followLast)) {
            at = next;
          } else if (++links > MAX_LINKS) {
            return Optional.empty();
          } else {
            Path target = Files.readSymbolicLink(next);
            at = target.isAbsolute() ? files.root() : at;
            for (int i = target.getNameCount() - 1; i >= 0; i--) {
              remaining.push(target.getName(i));
            }
          }
        }
      }
      return Optional.of(at);
    } catch (IOException | InvalidPathException e) {
      return Optional.empty();
    }
  }
}
