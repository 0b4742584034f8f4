package dev.holdfast.common.node;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds a release's state directory. The first release on a node keeps the shared directory itself,
 * where versions that knew of no second release stored their state. Every other release gets a
 * subdirectory.
 */
public final class ReleaseDirectory {
  /**
   * Names the first release. It is a symbolic link, because creating one is atomic and needs no
   * free block, so the format's version is in its name.
   */
  static final String FIRST = "first-release.v1";

  private static final Logger LOG = LoggerFactory.getLogger(ReleaseDirectory.class);

  private ReleaseDirectory() {}

  /** Both containers call this, and get the same answer. {@code pods} lists the kubelet's pods. */
  public static StateDirectory of(NodePaths paths, Callable<List<String>> pods) {
    Path shared = paths.stateDir();
    if (paths.release().isEmpty()) {
      return new StateDirectory(shared);
    }
    Release release = paths.release().get();
    Path name = nameOf(release);
    Path own = shared.resolve(StateDirectory.RELEASES).resolve(name);
    Path link = shared.resolve(FIRST);
    try {
      if (!Files.isSymbolicLink(link)
          && !Files.isDirectory(own)
          && !anotherReleaseServes(paths.pluginDir(), release, pods)) {
        claim(link, name);
      }
      if (Files.isSymbolicLink(link) && Files.readSymbolicLink(link).equals(name)) {
        return new StateDirectory(shared);
      }
      Files.createDirectories(own);
      return new StateDirectory(shared, own);
    } catch (IOException e) {
      // The first write fails in the same way, and is reported.
      LOG.debug("Cannot record the release in {}: {}", shared, Text.cause(e));
      return new StateDirectory(shared, Files.isSymbolicLink(link) ? own : shared);
    }
  }

  /** The directory that a running process of this release has. This creates nothing. */
  public static StateDirectory existing(NodePaths paths) {
    Path shared = paths.stateDir();
    return new StateDirectory(
        shared,
        paths
            .release()
            .map(release -> shared.resolve(StateDirectory.RELEASES).resolve(nameOf(release)))
            .filter(Files::isDirectory)
            .orElse(shared));
  }

  private static Path nameOf(Release release) {
    return Path.of(release.namespace() + "_" + release.name());
  }

  private static void claim(Path link, Path name) throws IOException {
    Files.createDirectories(requireNonNull(link.getParent()));
    try {
      Files.createSymbolicLink(link, name);
    } catch (FileAlreadyExistsException e) {
      LOG.debug("Another process has just made {}", link);
    }
  }

  /** Whether a Holdfast that made no link serves here, and is not this release's old pod. */
  private static boolean anotherReleaseServes(
      Path pluginDir, Release release, Callable<List<String>> pods) {
    try {
      return !SocketNames.live(pluginDir).isEmpty() && release.countPods(pods.call()) == 1;
    } catch (Exception e) {
      return false;
    }
  }
}
