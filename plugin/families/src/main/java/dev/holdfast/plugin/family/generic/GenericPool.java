package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.AnswerPart;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOptions;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.generic.DeviceSet.Access;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.IommuGroups;
import dev.holdfast.plugin.syntax.Limits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The pool for one entry of {@code devices}. It offers the devices of all its groups. */
record GenericPool(ResourceName name, Location location, List<Group> groups, boolean isEmptied)
    implements PoolDefinition {
  private static final Pattern VFIO_GROUP = Pattern.compile("/dev/vfio/([0-9]+)");

  @Override
  public String fingerprint() {
    return groups.stream().map(Group::fingerprint).toList().toString();
  }

  /** An ID is a hash of paths, and a replugged device may come back under another. */
  @Override
  public PoolOptions poolOptions() {
    return PoolOptions.DEFAULT.with(PoolOptions.Vfs.LEAVES_OUT).withUnstableIds();
  }

  @Override
  public List<String> namedPaths(HostView host) {
    return groups.stream()
        .flatMap(
            group -> group instanceof PathGroup paths ? paths.entries().stream() : Stream.empty())
        .flatMap(entry -> host.read(Glob.MATCHES, entry.glob()).orElse(List.of()).stream())
        .map(Glob.Match::path)
        .toList();
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    Optional<List<DeviceSet>> sets = find(scan.host(), pool);
    if (sets.isEmpty()) {
      return pool.build();
    }
    List<String> paths = sets.get().stream().flatMap(set -> set.hostPaths().stream()).toList();

    // An edit and the last good version can both be discovered in one scan.
    DeviceIndex index =
        scan.host().cached(List.of(name, fingerprint()), sets.get(), DeviceIndex::of);
    index.explanation().forEach(pool::explain);
    index.grants().forEach(pool::grant);
    if (sets.get().isEmpty()) {
      pool.shortfall("nothing on the node matches any of its groups");
    }
    List<String> iommuGroups =
        paths.stream()
            .map(VFIO_GROUP::matcher)
            .filter(Matcher::matches)
            .map(node -> IommuGroups.DIRECTORY + "/" + node.group(1))
            .toList();
    IommuGroups.warning(scan.host(), iommuGroups).ifPresent(pool::warning);
    HostFiles files = scan.host().files();
    Allocator.PerDevice allocator = id -> part(index, index.setOf(id), files);
    pool.offer(index.devices(), allocator);
    return pool.build();
  }

  /** Returns nothing, with an error, before it has built more devices than a node may have. */
  private Optional<List<DeviceSet>> find(HostView host, PoolBuilder pool) {
    List<DeviceSet> found = new ArrayList<>();
    List<String> misses = new ArrayList<>();
    long devices = 0;
    long paths = 0;
    for (Group group : groups) {
      List<DeviceSet> sets = group.find(host, pool, misses);
      devices += sets.stream().mapToLong(DeviceSet::count).sum();
      paths += sets.stream().mapToLong(set -> set.members().size()).sum();
      if (devices > Limits.LISTED_DEVICES || paths > Limits.HOST_PATHS) {
        pool.error(
            (paths > Limits.HOST_PATHS
                    ? "found more than the " + Limits.HOST_PATHS + " host paths"
                    : "found more than the " + Limits.LISTED_DEVICES + " generic devices")
                + " that a node may have; lower count, or narrow the paths");
        return Optional.empty();
      }
      found.addAll(sets);
    }
    misses.forEach(found.isEmpty() ? pool::shortfall : pool::explain);
    return Optional.of(found);
  }

  /** Each of a container's USB nodes gets a path of its own, in the order of the pool's list. */
  private AnswerPart part(DeviceIndex index, DeviceSet set, HostFiles files) throws IOException {
    return new AnswerPart(
        answer(set.members(), files),
        Map.of(),
        answer(set.usbNodes(), files).devices(),
        set.usbNodes().isEmpty() ? 0 : index.setByDevice().indexOf(set));
  }

  private ContainerAllocation answer(List<DeviceSet.Member> members, HostFiles files)
      throws IOException {
    List<ContainerAllocation.DeviceNode> nodes = new ArrayList<>();
    List<ContainerAllocation.Mount> mounts = new ArrayList<>();
    for (DeviceSet.Member member : members) {
      if (!member.isPresent(files)) {
        throw new IOException(name + " has just lost " + Text.quote(member.hostPath()));
      }
      switch (member.access()) {
        case Access.Node node ->
            nodes.add(
                new ContainerAllocation.DeviceNode(
                    member.hostPath(), member.containerPath(), node.permissions()));
        case Access.Mount mount ->
            mounts.add(
                new ContainerAllocation.Mount(
                    member.hostPath(), member.containerPath(), mount.readOnly()));
      }
    }
    return ContainerAllocation.EMPTY.withDevices(nodes).withMounts(mounts);
  }
}
