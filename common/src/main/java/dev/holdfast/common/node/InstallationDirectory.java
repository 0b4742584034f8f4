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
 * Finds an installation's state directory. The first installation on a node keeps the shared
 * directory itself, where versions that knew of no second installation stored their state. Every
 * other installation gets a subdirectory.
 */
public final class InstallationDirectory {
  /**
   * Names the first installation. It is a symbolic link, because creating one is atomic and needs
   * no free block, so the format's version is in its name.
   */
  static final String FIRST = "first-release.v1";

  private static final Logger LOG = LoggerFactory.getLogger(InstallationDirectory.class);

  private InstallationDirectory() {}

  /** Both containers call this, and get the same answer. {@code pods} lists the kubelet's pods. */
  public static StateDirectory of(NodePaths paths, Callable<List<String>> pods) {
    Path shared = paths.stateDir();
    if (paths.installation().isEmpty()) {
      return new StateDirectory(shared);
    }
    Installation installation = paths.installation().get();
    Path name = nameOf(installation);
    Path own = shared.resolve(StateDirectory.INSTALLATIONS).resolve(name);
    Path link = shared.resolve(FIRST);
    try {
      if (!Files.isSymbolicLink(link)
          && !Files.isDirectory(own)
          && !anotherInstallationServes(paths.pluginDir(), installation, pods)) {
        claim(link, name);
      }
      if (Files.isSymbolicLink(link) && Files.readSymbolicLink(link).equals(name)) {
        return new StateDirectory(shared);
      }
      Files.createDirectories(own);
      return new StateDirectory(shared, own);
    } catch (IOException e) {
      // The first write fails in the same way, and is reported.
      LOG.debug("Cannot record the installation in {}: {}", shared, Text.cause(e));
      return new StateDirectory(shared, Files.isSymbolicLink(link) ? own : shared);
    }
  }

  /** The directory that a running process of this installation has. This creates nothing. */
  public static StateDirectory existing(NodePaths paths) {
    Path shared = paths.stateDir();
    return new StateDirectory(
        shared,
        paths
            .installation()
            .map(installation ->
                shared.resolve(StateDirectory.INSTALLATIONS).resolve(nameOf(installation)))
            .filter(Files::isDirectory)
            .orElse(shared));
  }

  private static Path nameOf(Installation installation) {
    return Path.of(installation.namespace() + "_" + installation.name());
  }

  private static void claim(Path link, Path name) throws IOException {
    Files.createDirectories(requireNonNull(link.getParent()));
    try {
      Files.createSymbolicLink(link, name);
    } catch (FileAlreadyExistsException e) {
      LOG.debug("Another process has just made {}", link);
    }
  }

  /** Whether another installation serves here. One without HOLDFAST_RELEASE makes no link. */
  private static boolean anotherInstallationServes(
      Path pluginDir, Installation installation, Callable<List<String>> pods) {
    try {
      return !SocketNames.live(pluginDir).isEmpty() && installation.countPods(pods.call()) == 1;
    } catch (Exception e) {
      return false;
    }
  }
}
