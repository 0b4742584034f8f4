package dev.holdfast.watchdog.reboot;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.PodList;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells which pods from before a reboot the kubelet still has. Its checkpoint has their UIDs, but
 * also keeps pods that have ended. Its list has only the pods that are left, but no UIDs.
 */
record KeptPods(List<Checkpoint.Entry> entries, List<PodList.PodDevices> listed) {
  /** No pod counts as kept without both. */
  static KeptPods read(Path pluginDir, Optional<PodList> pods) {
    try {
      return new KeptPods(
          Checkpoint.allocations(pluginDir), pods.map(PodList::devices).orElse(List.of()));
    } catch (IOException e) {
      return new KeptPods(List.of(), List.of());
    }
  }

  /** A new pod can have the IDs of one that has ended, but the checkpoint has then dropped that. */
  int count(String resource, List<String> podUids) {
    Set<String> inUse =
        listed.stream()
            .filter(each -> each.resource().equals(resource))
            .flatMap(each -> each.ids().stream())
            .collect(Collectors.toSet());
    return (int)
        entries.stream()
            .filter(entry ->
                entry.resource().equals(resource) && entry.ids().stream().anyMatch(inUse::contains))
            .map(Checkpoint.Entry::podUid)
            .filter(podUids::contains)
            .distinct()
            .count();
  }
}
