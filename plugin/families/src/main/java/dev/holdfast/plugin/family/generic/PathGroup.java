package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.generic.DeviceSet.Access;
import dev.holdfast.plugin.host.HostLinks;
import dev.holdfast.plugin.host.HostView;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Pairs the matches of several paths: the first of each, the second of each, and so on. */
record PathGroup(List<Entry> entries, int count) implements Group {
  /** Each explanation of a path lists a directory. */
  private static final int MAX_EXPLAINED = 8;

  /** {@code limit} is how often each match may be used. */
  record Entry(Glob glob, String mountPath, Access access, int limit, boolean optional) {
    DeviceSet.Member member(String hostPath) {
      String containerPath = mountPath.isEmpty() ? hostPath : mountPath;
      if (mountPath.endsWith("/")) {
        containerPath += hostPath.substring(hostPath.lastIndexOf('/') + 1);
      }
      return new DeviceSet.Member(hostPath, containerPath, access, hostPath);
    }
  }

  private record Found(Entry entry, List<Glob.Match> matches) {}

  @Override
  public String fingerprint() {
    return count
        + entries.stream()
            .map(entry ->
                List.of(
                    entry.glob().pattern(),
                    entry.mountPath(),
                    switch (entry.access()) {
                      case Access.Node node -> node.permissions();
                      case Access.Mount mount -> "mount " + mount.readOnly();
                    },
                    entry.limit(),
                    entry.optional()))
            .toList()
            .toString();
  }

  @Override
  public List<DeviceSet> find(HostView host, PoolBuilder pool, List<String> misses) {
    boolean allOptional = entries.stream().allMatch(Entry::optional);
    List<Found> found = new ArrayList<>();
    for (Entry entry : entries) {
      List<Glob.Match> matches = host.read(Glob.MATCHES, entry.glob()).orElse(List.of());
      if (matches.isEmpty()) {
        if ((entry.optional() && !allOptional) || misses.size() >= MAX_EXPLAINED) {
          pool.unselected(
              entry.glob().quoted()
                  + (entry.optional() ? ", which is optional" : "")
                  + ": nothing matches");
        } else {
          host.read(Glob.WHY_NO_MATCH, entry.glob())
              .ifPresent(why -> misses.add(entry.glob().quoted() + " matches nothing: " + why));
        }
        HostLinks.encodingFault(entry.glob().pattern()).ifPresent(pool::warning);
      }
      if (!matches.isEmpty() || !entry.optional()) {
        found.add(new Found(entry, matches));
      }
    }
    long most = found.stream().mapToLong(each -> each.matches().size()).max().orElse(0);
    long allowed =
        found.stream()
            .mapToLong(each -> (long) each.matches().size() * each.entry().limit())
            .min()
            .orElse(0);
    return IntStream.range(0, (int) Math.min(most, allowed))
        .mapToObj(index -> set(found, index, pool))
        .toList();
  }

  private DeviceSet set(List<Found> found, int index, PoolBuilder pool) {
    List<DeviceSet.Member> members = new ArrayList<>();
    boolean healthy = true;
    for (Found each : found) {
      Glob.Match match = each.matches().get(index % each.matches().size());
      members.add(each.entry().member(match.path()));
      if (match.dangling()) {
        HostLinks.encodingFault(match.path()).ifPresent(pool::warning);
      }
      if (match.dangling() && each.entry().access() instanceof Access.Node) {
        pool.shortfall(Text.quote(match.path()) + " is a link that leads nowhere");
        healthy = false;
      }
    }
    return new DeviceSet(members, List.of(), count, healthy);
  }
}
