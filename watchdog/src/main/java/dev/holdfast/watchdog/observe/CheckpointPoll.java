package dev.holdfast.watchdog.observe;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reads who holds devices from the kubelet's checkpoint, whenever that file has changed. It keeps
 * only the IDs that two pods have, because pods can hold tens of thousands.
 */
final class CheckpointPoll {
  /** A container that has devices of one resource, the lowest of their IDs, and its answer. */
  record Holder(String resource, String podUid, String container, String id, String answer) {}

  /** Two pods that have the same device ID, and the lowest such ID. */
  record Pair(String resource, String id, List<String> podUids) {}

  /** What one version of the file says. The newest of the {@code pairs} come first. */
  record Contents(Set<Holder> holders, List<Pair> pairs) {
    static final Contents NONE = new Contents(Set.of(), List.of());
  }

  private final Path pluginDir;
  private Optional<String> identity = Optional.empty();
  private Contents contents = Contents.NONE;

  CheckpointPoll(Path pluginDir) {
    this.pluginDir = pluginDir;
  }

  /** Whether the file has changed since it was last read. */
  boolean hasChanged() {
    return !currentIdentity().equals(identity);
  }

  /** While the file cannot be read, this returns what it said last. */
  Contents read() {
    Optional<String> current = currentIdentity();
    if (current.equals(identity)) {
      return contents;
    }
    identity = current;
    try {
      List<Checkpoint.Entry> entries = Checkpoint.allocations(pluginDir);
      List<Pair> pairs = pairs(entries);
      pairs.sort(Comparator.comparingInt(contents.pairs()::indexOf));
      contents =
          new Contents(
              entries.stream()
                  .map(entry ->
                      new Holder(
                          entry.resource(),
                          entry.podUid(),
                          entry.container(),
                          entry.ids().stream().min(Comparator.naturalOrder()).orElse(""),
                          entry.answer()))
                  .collect(Collectors.toSet()),
              pairs);
      return contents;
    } catch (IOException e) {
      return contents;
    }
  }

  private Optional<String> currentIdentity() {
    return Directories.identity(pluginDir.resolve(Checkpoint.FILE));
  }

  private static List<Pair> pairs(List<Checkpoint.Entry> entries) {
    Map<String, Map<String, String>> firstHolders = new HashMap<>();
    Map<List<String>, Pair> pairs = new LinkedHashMap<>();
    // The kubelet writes its entries in another order each time.
    for (Checkpoint.Entry entry :
        entries.stream().sorted(Comparator.comparing(Checkpoint.Entry::podUid)).toList()) {
      Map<String, String> byId =
          firstHolders.computeIfAbsent(entry.resource(), _ -> new HashMap<>());
      for (String id : entry.ids()) {
        String first = byId.putIfAbsent(id, entry.podUid());
        // An init container passes its devices on to the other containers of its pod.
        if (first != null && !first.equals(entry.podUid())) {
          pairs.merge(
              List.of(entry.resource(), first, entry.podUid()),
              new Pair(entry.resource(), id, List.of(first, entry.podUid())),
              (a, b) -> a.id().compareTo(b.id()) <= 0 ? a : b);
        }
      }
    }
    return new ArrayList<>(pairs.values());
  }
}
