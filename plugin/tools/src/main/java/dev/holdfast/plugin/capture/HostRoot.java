package dev.holdfast.plugin.capture;

import dev.holdfast.plugin.host.HostFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.commons.io.file.PathUtils;

/**
 * What {@code --host-root} names: a host's root directory, or a capture, packed or unpacked.
 *
 * @param node that which the capture was taken on
 * @param temporary whether the files were unpacked, and go when this is closed
 */
public record HostRoot(HostFiles files, Optional<NodeIdentity> node, boolean temporary)
    implements Closeable {
  public static HostRoot open(Path path) throws IOException {
    if (Files.isDirectory(path)) {
      return of(path, path, /* temporary= */ false);
    }
    Path directory = Files.createTempDirectory("holdfast-capture-");
    try {
      Archive.unpack(path, directory);
      return of(directory, path, /* temporary= */ true);
    } catch (IOException | InvalidPathException e) {
      PathUtils.deleteDirectory(directory);
      throw new IOException(e);
    }
  }

  private static HostRoot of(Path directory, Path given, boolean temporary) throws IOException {
    Optional<Origin> origin = Origin.read(directory);
    return new HostRoot(
        new HostFiles(directory, origin.map(Origin::hostRoot).orElse(given)),
        origin.map(Origin::node),
        temporary);
  }

  @Override
  public void close() throws IOException {
    if (temporary) {
      PathUtils.deleteDirectory(files.root());
    }
  }
}
