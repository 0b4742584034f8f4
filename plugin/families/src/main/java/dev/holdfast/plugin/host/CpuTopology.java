package dev.holdfast.plugin.host;

import dev.holdfast.plugin.core.model.CpuList;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The host's online CPUs.
 *
 * @param cores the threads of each core, in lscpu's order: by each core's lowest CPU
 */
public record CpuTopology(CpuList online, List<CpuList> cores, Map<Integer, Integer> numaNodes) {
  private static final String CPUS = "/sys/devices/system/cpu";
  private static final String NODES = "/sys/devices/system/node";
  private static final Pattern CPU = Pattern.compile("cpu[0-9]{1,4}");
  private static final Pattern NODE = Pattern.compile("node[0-9]{1,4}");
  private static final HostRead<String, CpuList> ONLINE =
      HostRead.polled(_ -> "the list of online CPUs", (files, _) -> readOnline(files));
  private static final HostRead<CpuList, CpuTopology> TOPOLOGY =
      HostRead.constant(_ -> "the CPU topology", CpuTopology::read);

  /** Costs one read per scan, until a CPU goes on or off line. */
  public static CpuTopology of(HostView host) {
    CpuList online = host.read(ONLINE).orElse(CpuList.NONE);
    return host.read(TOPOLOGY, online).orElse(new CpuTopology(online, List.of(), Map.of()));
  }

  public OptionalInt numaNode(int cpu) {
    Integer node = numaNodes.get(cpu);
    return node == null ? OptionalInt.empty() : OptionalInt.of(node);
  }

  /** The threads of this CPU's core, itself included; none if it is not online. */
  public CpuList siblings(int cpu) {
    return cores.stream().filter(core -> core.contains(cpu)).findFirst().orElse(CpuList.NONE);
  }

  private static IntStream numbered(List<String> names, Pattern form) {
    return names.stream()
        .filter(form.asMatchPredicate())
        .mapToInt(name -> Integer.parseInt(name.replaceFirst("[a-z]+", "")));
  }

  private static CpuList readOnline(HostFiles files) throws IOException {
    Optional<String> list = files.text(CPUS + "/online");
    if (list.isPresent()) {
      return CpuList.parse(list.get());
    }
    // The kernel removes the topology directory of a CPU that goes offline.
    return CpuList.of(
        numbered(files.names(CPUS), CPU)
            .filter(cpu -> files.isDirectory(CPUS + "/cpu" + cpu + "/topology")));
  }

  private static CpuTopology read(HostFiles files, CpuList online) throws IOException {
    Map<Integer, Integer> nodes = new HashMap<>();
    for (int node : numbered(files.names(NODES), NODE).toArray()) {
      CpuList.parse(files.text(NODES + "/node" + node + "/cpulist").orElse(""))
          .intersect(online)
          .stream()
          .forEach(cpu -> nodes.put(cpu, node));
    }
    Set<CpuList> cores = new LinkedHashSet<>();
    for (int cpu : online.stream().toArray()) {
      String directory = CPUS + "/cpu" + cpu;
      String threads =
          files.text(directory + "/topology/thread_siblings_list").orElse(Integer.toString(cpu));
      cores.add(CpuList.parse(threads).intersect(online));
      if (!nodes.containsKey(cpu)) {
        numbered(files.names(directory), NODE).findFirst().ifPresent(node -> nodes.put(cpu, node));
      }
    }
    return new CpuTopology(online, List.copyOf(cores), Map.copyOf(nodes));
  }
}
