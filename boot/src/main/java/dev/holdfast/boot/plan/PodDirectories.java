package dev.holdfast.boot.plan;

import dev.holdfast.common.files.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads the kubelet's directory for each pod, which outlasts a reboot. Under a --root-dir that
 * holdfast-boot was not told, there is none, and no method here claims anything.
 */
public record PodDirectories(Path path) {
  private static final Pattern UID = Pattern.compile("[-\\w]+");

  /** Whether the methods here can tell anything about this pod. */
  boolean cover(String uid) {
    return UID.matcher(uid).matches() && Files.isDirectory(path);
  }

  /** The kubelet deletes a pod's directory once the pod has been deleted. */
  public boolean isDeleted(String uid) {
    return cover(uid) && Files.notExists(path.resolve(uid));
  }

  /**
   * Whether the pod was deleted, or has ended for good, as a graceful node shutdown makes it. The
   * kubelet then removes each volume's directory, and keeps the one for the volume's kind. A reboot
   * only empties them. A pod that never had a volume counts as running.
   */
  public boolean hasEnded(String uid) {
    if (!cover(uid)) {
      return false;
    }
    List<Path> kinds = children(path.resolve(uid).resolve("volumes")).toList();
    return isDeleted(uid)
        || (!kinds.isEmpty()
            && kinds.stream().flatMap(PodDirectories::children).findAny().isEmpty());
  }

  /**
   * Whether the kubelet has had pods from the API server in this boot. Their tokens come from there
   * and are kept in memory, and a static pod has none.
   */
  public boolean haveAToken() {
    return children(path)
        .flatMap(pod -> children(pod.resolve("volumes/kubernetes.io~projected")))
        .anyMatch(volume -> Files.exists(volume.resolve("token")));
  }

  private static Stream<Path> children(Path directory) {
    try {
      return Directories.names(directory).stream().map(directory::resolve);
    } catch (IOException e) {
      // Root can list them all. For anyone else, the directory counts as having something in it.
      return Stream.of(directory);
    }
  }
}
