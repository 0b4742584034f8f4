package dev.holdfast.boot.install;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

/** The host's root directory, as the init container has mounted it. */
public record HostRoot(Path mount) {
  private static final int MAX_LINKS = 40;

  /** The kernel would follow a link such as /opt to /data/opt within the container. */
  Path resolve(Path onHost) throws IOException {
    Path found = mount;
    Deque<Path> left = new ArrayDeque<>();
    onHost.forEach(left::addLast);
    for (int links = 0; !left.isEmpty(); ) {
      Path next = found.resolve(left.removeFirst()).normalize();
      if (!Files.isSymbolicLink(next)) {
        found = next.startsWith(mount) ? next : mount;
      } else if (++links > MAX_LINKS) {
        throw new FileSystemException(onHost.toString(), null, "too many levels of symbolic links");
      } else {
        Path target = Files.readSymbolicLink(next);
        found = target.isAbsolute() ? mount : found;
        for (int name = target.getNameCount() - 1; name >= 0; name--) {
          left.addFirst(target.getName(name));
        }
      }
    }
    return found;
  }
}
