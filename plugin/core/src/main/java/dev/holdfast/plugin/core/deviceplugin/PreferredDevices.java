package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.plugin.core.model.AllocationPolicy;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.proto.deviceplugin.ContainerPreferredAllocationRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Chooses one container's devices by a pool's policy. VFs are grouped by port, and CPUs by NUMA
 * node and then by core.
 */
final class PreferredDevices {
  /** A port, a NUMA node, a core, or the whole pool. */
  private static final class Group {
    final Map<Object, Group> parts = new LinkedHashMap<>();
    final Deque<String> freeIds = new ArrayDeque<>();
    int free;
    int inUse;
    int chosen;
  }

  private final Group pool = new Group();
  private final List<String> ids = new ArrayList<>();

  private PreferredDevices(Devices devices, Set<String> available, Set<String> required) {
    for (Device device : devices.list()) {
      boolean chosen = required.contains(device.id());
      boolean free = !chosen && device.healthy() && available.contains(device.id());
      Group group = pool;
      for (Object place : placeOf(device)) {
        group = group.parts.computeIfAbsent(place, _ -> new Group());
        if (chosen) {
          group.chosen++;
        } else if (free) {
          group.free++;
        } else if (device.healthy()) {
          group.inUse++;
        }
      }
      if (free) {
        group.freeIds.add(device.id());
      }
    }
    ids.addAll(required);
  }

  /** Keeps the kubelet from devices that Allocate would refuse. This may read its checkpoint. */
  static List<String> choose(PublishedPool published, ContainerPreferredAllocationRequest request) {
    Pool pool = published.pool();
    List<String> available = request.getAvailableIdsList();
    if (pool.allocator() instanceof Allocator.Choosing choosing) {
      return choosing.choose(available, request.getMustIncludeIdsList(), request.getSize());
    }
    List<List<String>> groups =
        pool.allocator() instanceof Allocator.Guarded guarded && !guarded.contestedIds().isEmpty()
            ? guarded.freeGroups(available)
            : List.of(available);
    if (pool.options().policy().isEmpty()) {
      return published.hasPreference() ? wholeGroups(groups, request) : List.of();
    }
    List<String> free = groups.stream().flatMap(List::stream).toList();
    return choose(
        pool.options().policy().get(),
        pool.devices(),
        request.toBuilder().clearAvailableIds().addAllAvailableIds(free).build());
  }

  /** A pod that takes one device of a group withholds the others, so it should get whole groups. */
  private static List<String> wholeGroups(
      List<List<String>> groups, ContainerPreferredAllocationRequest request) {
    Set<String> ids = new LinkedHashSet<>(request.getMustIncludeIdsList());
    List<List<String>> left = new ArrayList<>(groups);
    while (ids.size() < request.getSize() && !left.isEmpty()) {
      int needed = request.getSize() - ids.size();
      List<String> best =
          Collections.min(
              left,
              Comparator.comparing((List<String> group) -> Collections.disjoint(ids, group))
                  .thenComparingInt(group -> Math.max(0, group.size() - needed))
                  .thenComparingInt(group -> -group.size()));
      left.remove(best);
      ids.addAll(best.stream().filter(id -> !ids.contains(id)).limit(needed).toList());
    }
    return List.copyOf(ids);
  }

  /** Returns fewer IDs than were asked for if it knows no more. The kubelet then adds its own. */
  static List<String> choose(
      AllocationPolicy policy, Devices devices, ContainerPreferredAllocationRequest request) {
    PreferredDevices choice =
        new PreferredDevices(
            devices,
            new HashSet<>(request.getAvailableIdsList()),
            new LinkedHashSet<>(request.getMustIncludeIdsList()));
    int free = choice.pool.parts.values().stream().mapToInt(group -> group.free).sum();
    for (long needed = Math.min(free, (long) request.getSize() - choice.ids.size());
        needed > 0;
        needed--) {
      choice.take(
          switch (policy) {
            case PACKED -> packed(choice.pool, needed);
            case SPREAD -> spread(choice.pool);
          });
    }
    return choice.ids;
  }

  /** The groups that hold a device, the widest first. */
  private static List<Object> placeOf(Device device) {
    Device.Attributes where = device.attributes();
    return where.core().isPresent()
        ? List.of(where.numaNode(), where.core())
        : List.of(where.parentPort().orElse(device.id()));
  }

  private void take(List<Group> path) {
    for (Group group : path) {
      group.free--;
      group.chosen++;
    }
    ids.add(path.getLast().freeIds.remove());
  }

  /** Returns the groups down to the one that gives the next device. */
  private static List<Group> packed(Group whole, long needed) {
    List<Group> path = new ArrayList<>();
    for (Group group = whole; !group.parts.isEmpty(); path.add(group)) {
      long wanted = path.isEmpty() ? needed : Math.min(needed, group.free);
      group =
          withFree(group)
              .min(
                  Comparator.comparing((Group part) -> part.chosen == 0)
                      // The tightest that has room for all; failing that, the roomiest.
                      .thenComparingLong(part -> Math.max(0, wanted - part.free))
                      .thenComparing(part -> part.inUse == 0)
                      .thenComparingInt(part -> part.free))
              .orElseThrow();
    }
    return path;
  }

  /** The narrowest group counts most: a shared core costs more than a shared NUMA node. */
  private static List<Group> spread(Group whole) {
    return withFree(whole)
        .map(part ->
            part.parts.isEmpty()
                ? List.of(part)
                : Stream.concat(Stream.of(part), spread(part).stream()).toList())
        .min(Comparator.comparing(PreferredDevices::load, Arrays::compare))
        .orElseThrow();
  }

  private static int[] load(List<Group> path) {
    return path.reversed().stream()
        .flatMapToInt(group -> IntStream.of(group.chosen, group.inUse))
        .toArray();
  }

  private static Stream<Group> withFree(Group group) {
    return group.parts.values().stream().filter(part -> part.free > 0);
  }
}
