package dev.holdfast.boot.plan;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.plugin.core.reboot.StoredPools;
import dev.holdfast.plugin.core.reboot.StoredPools.Offer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** Reads the pools that the plugins of all installations on this node have stored. */
public record OwnPools(Path stateDir, PodDirectories pods) {
  /** What is known of an installation's pod. The likeliest to serve again comes first. */
  enum Pod {
    PRESENT,
    /** Its plugin was stopped, and nothing shows whether for a shutdown or for good. */
    STOPPED,
    DELETED
  }

  record Stored(List<Offer> offers, Pod pod) {}

  /** Changes when a plugin stores its pools. */
  public String identity() throws IOException {
    return StateDirectory.ofEveryInstallation(stateDir).stream()
        .map(directory -> Directories.identity(directory.resolve(StoredPools.FILE)))
        .toList()
        .toString();
  }

  /** Also those of a pod that has been deleted, since the one that replaces it may be starting. */
  public Set<String> names() throws IOException {
    return read().keySet();
  }

  Map<String, Stored> read() throws IOException {
    Map<String, Stored> pools = new TreeMap<>();
    BinaryOperator<Stored> likelier = BinaryOperator.minBy(Comparator.comparing(Stored::pod));
    for (Path directory : StateDirectory.ofEveryInstallation(stateDir)) {
      Pod pod = podOf(directory);
      StoredPools.of(new StateFile(directory, StoredPools.FILE).read())
          .offers()
          .forEach((name, offers) -> pools.merge(name, new Stored(offers, pod), likelier));
    }
    return pools;
  }

  /** An installation that was removed leaves its files, but the kubelet deletes its pod's. */
  private Pod podOf(Path directory) {
    String uid = new StateFile(directory, StoredPools.POD).read().get("uid").text();
    if (pods.cover(uid)) {
      return pods.isDeleted(uid) ? Pod.DELETED : Pod.PRESENT;
    }
    return Files.exists(directory.resolve(StoredPools.STOPPED)) ? Pod.STOPPED : Pod.PRESENT;
  }
}
