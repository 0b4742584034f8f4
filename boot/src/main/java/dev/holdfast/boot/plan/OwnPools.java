package dev.holdfast.boot.plan;

import dev.holdfast.common.boot.StoredPools;
import dev.holdfast.common.boot.StoredPools.Offer;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.StateFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Reads the pools that the plugins of all installations on this node have stored. */
public record OwnPools(Path stateDir) {
  /** {@code stoppedAt} is empty if the plugin was running when the node went down. */
  record Pool(List<Offer> offers, Optional<FileTime> stoppedAt) {}

  /** Changes when a plugin stores its pools. */
  public String identity() throws IOException {
    return StateDirectory.ofEveryInstallation(stateDir).stream()
        .map(directory -> Directories.identity(directory.resolve(StoredPools.FILE)))
        .toList()
        .toString();
  }

  public Set<String> names() throws IOException {
    return read().keySet();
  }

  Map<String, Pool> read() throws IOException {
    Map<String, Pool> pools = new TreeMap<>();
    for (Path directory : StateDirectory.ofEveryInstallation(stateDir)) {
      Path stopped = directory.resolve(StoredPools.STOPPED);
      Optional<FileTime> stoppedAt =
          Files.exists(stopped)
              ? Optional.of(Files.getLastModifiedTime(stopped))
              : Optional.empty();
      StoredPools.of(new StateFile(directory, StoredPools.FILE).read())
          .offers()
          .forEach((name, offers) ->
              pools.merge(name, new Pool(offers, stoppedAt), OwnPools::servedLast));
    }
    return pools;
  }

  /** An installation that was removed has left its files. */
  private static Pool servedLast(Pool a, Pool b) {
    FileTime running = FileTime.from(Instant.MAX);
    return a.stoppedAt().orElse(running).compareTo(b.stoppedAt().orElse(running)) >= 0 ? a : b;
  }
}
