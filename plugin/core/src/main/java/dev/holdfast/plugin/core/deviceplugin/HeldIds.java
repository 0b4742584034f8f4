package dev.holdfast.plugin.core.deviceplugin;

import static java.util.stream.Collectors.groupingBy;

import dev.holdfast.common.kubelet.Checkpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The IDs that containers hold, as the kubelet's checkpoint has them. */
record HeldIds(List<Holder> holders, int count) {
  static final HeldIds NONE = new HeldIds(List.of(), 0);

  /** One pod's IDs of one resource. The kubelet reuses an init container's for the others. */
  record Holder(String resource, List<String> ids, boolean hasInitContainer) {}

  static HeldIds in(Path pluginDir) {
    try {
      return of(Checkpoint.allocations(pluginDir));
    } catch (IOException e) {
      // The kubelet cannot read it either, and then knows of no holder.
      return NONE;
    }
  }

  private static HeldIds of(List<Checkpoint.Entry> entries) {
    List<Holder> holders =
        entries.stream()
            .collect(groupingBy(entry -> List.of(entry.podUid(), entry.resource())))
            .values()
            .stream()
            .map(HeldIds::holder)
            .sorted(Comparator.comparingInt(holder -> holder.ids().size()))
            .toList();
    return new HeldIds(holders, entries.stream().mapToInt(entry -> entry.ids().size()).sum());
  }

  /** The smallest holders come first, so that a step covers as many pods as it can. */
  List<String> all(String resource) {
    return holders.stream()
        .filter(holder -> holder.resource().equals(resource))
        .flatMap(holder -> holder.ids().stream())
        .toList();
  }

  /**
   * A starting kubelet fails a pod if one of its containers has ended and its IDs are not listed.
   */
  List<String> withInitContainers(String resource) {
    return new HeldIds(holders.stream().filter(Holder::hasInitContainer).toList(), count)
        .all(resource);
  }

  private static Holder holder(List<Checkpoint.Entry> containers) {
    List<String> ids = containers.stream().flatMap(entry -> entry.ids().stream()).toList();
    Set<String> distinct = new HashSet<>(ids);
    return new Holder(
        containers.getFirst().resource(), List.copyOf(distinct), distinct.size() < ids.size());
  }
}
