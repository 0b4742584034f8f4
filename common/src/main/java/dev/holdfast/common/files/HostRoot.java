package dev.holdfast.common.files;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;

/**
 * The host's root directory, as a container has mounted it. Links are followed as the host would:
 * an absolute target starts at the host's root, not at the container's.
 */
public record HostRoot(Path mount) {
  /** The kernel's own bound. */
  private static final int MAX_LINKS = 40;

  /** Is asked about each file on the way, as a path in this process. */
  public interface Lookup {
    boolean isLink(Path file) throws IOException;
  }

  /** Where the host's path leads in this process. It need not exist yet. */
  public Path resolve(Path onHost) throws IOException {
    return resolve(onHost, /* followLast= */ true, Files::isSymbolicLink);
  }

  public Path resolve(Path onHost, boolean followLast, Lookup lookup) throws IOException {
    Deque<Path> remaining = new ArrayDeque<>();
    onHost.forEach(remaining::add);
    Path at = mount;
    int links = 0;
    while (!remaining.isEmpty()) {
      Path name = remaining.remove();
      if (name.toString().equals("..")) {
        at = at.equals(mount) ? at : Objects.requireNonNullElse(at.getParent(), mount);
      } else if (!name.toString().equals(".")) {
        Path next = at.resolve(name);
        if (!lookup.isLink(next) || (remaining.isEmpty() && !followLast)) {
          at = next;
        } else if (++links > MAX_LINKS) {
          throw new FileSystemException(
              onHost.toString(), null, "too many levels of symbolic links");
        } else {
          Path target = Files.readSymbolicLink(next);
          at = target.isAbsolute() ? mount : at;
          for (int i = target.getNameCount() - 1; i >= 0; i--) {
            remaining.push(target.getName(i));
          }
        }
      }
    }
    return at;
  }
}
