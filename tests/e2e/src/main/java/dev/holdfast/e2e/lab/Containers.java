package dev.holdfast.e2e.lab;

import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The node's running containers, read from their processes and not from the kubelet. */
public record Containers(Lab lab) {
  /** What the runtime puts into the /dev of every container. */
  private static final Pattern IN_EVERY_CONTAINER =
      Pattern.compile("/dev/(null|zero|full|u?random|tty|console|pts|shm|mqueue|termination-log)");

  /** One process of a workload pod. {@code nodes} are the device nodes that it was given. */
  public record Running(String pod, Set<String> nodes, Map<String, String> variables) {
    /** Each CPU of a variable such as EXCLUSIVE_CPUS=4-5,9, as in "cpu 4". */
    public List<String> cpus(String variable) {
      return Stream.of(variables.getOrDefault(variable, "").split(",", -1))
          .filter(range -> !range.isEmpty())
          .map(range -> Stream.of(range.split("-", -1)).map(Integer::valueOf).toList())
          .flatMap(ends -> IntStream.rangeClosed(ends.getFirst(), ends.getLast()).boxed())
          .map(cpu -> "cpu " + cpu)
          .toList();
    }
  }

  /** The workload pods' processes. All of them ran at one moment. */
  public List<Running> running() {
    Map<ProcessHandle, Running> seen = new HashMap<>();
    for (ProcessHandle process : lab.processes("sleep 1000000")) {
      Map<String, String> variables = variables(process);
      String pod = variables.get("POD_NAME");
      if (pod != null) {
        seen.put(process, new Running(pod, nodes(process), variables));
      }
    }
    // A pod that ends during the walk may have passed its device to one that starts during it.
    seen.keySet().removeIf(process -> !process.isAlive());
    return List.copyOf(seen.values());
  }

  /**
   * The pods whose running containers have each device node, such as "/dev/vfio/21", and each CPU
   * of EXCLUSIVE_CPUS, such as "cpu 8". Shared nodes such as /dev/vfio/vfio are among them.
   */
  public Map<String, Set<String>> podsByNodeAndCpu() {
    Map<String, Set<String>> pods = new TreeMap<>();
    for (Running process : running()) {
      Stream.concat(process.nodes().stream(), process.cpus("EXCLUSIVE_CPUS").stream())
          .forEach(name -> pods.computeIfAbsent(name, _ -> new TreeSet<>()).add(process.pod()));
    }
    return pods;
  }

  /** The pods that run with each VF and exclusive CPU. */
  public Map<String, Set<String>> holders() {
    Map<String, Set<String>> holders = new TreeMap<>();
    // A pod that ends during the walk may have passed its device to one that starts during it.
    Map<ProcessHandle, Map<String, String>> seen = new HashMap<>();
    lab.processes("sleep 1000000").forEach(process -> seen.put(process, variables(process)));
    seen.keySet().removeIf(process -> !process.isAlive());
    for (Map<String, String> variables : seen.values()) {
      variables.forEach((name, value) -> {
        if (name.equals("EXCLUSIVE_CPUS")
            || (name.startsWith("PCIDEVICE_") && !name.endsWith("_INFO"))) {
          Stream.of(value.split(",", -1))
              .forEach(hardware ->
                  holders
                      .computeIfAbsent(hardware, _ -> new TreeSet<>())
                      .add(variables.getOrDefault("POD_NAME", "")));
        }
      });
    }
    return holders;
  }

  /** Kills the processes of a pod's running container, if it has one, and waits for their end. */
  public void crash(String pod) {
    List<ProcessHandle> processes =
        lab.processes("sleep 1000000").stream()
            .filter(process -> pod.equals(variables(process).get("POD_NAME")))
            .toList();
    processes.forEach(ProcessHandle::destroyForcibly);
    Wait.until(
        "the container of " + pod + " to end",
        () -> processes.stream().noneMatch(ProcessHandle::isAlive));
  }

  public void requireNoDeviceInTwo() {
    holders()
        .forEach((hardware, pods) -> {
          if (pods.size() > 1) {
            throw new AssertionError(
                "two running containers have the same device: " + hardware + " is in " + pods);
          }
        });
  }

  /** In a user namespace runc cannot make a device node, so it mounts each one from the node. */
  private static Set<String> nodes(ProcessHandle process) {
    try {
      return Files.readAllLines(Path.of("/proc/" + process.pid() + "/mountinfo")).stream()
          .map(line -> line.split(" ", -1)[4])
          .filter(path -> path.startsWith("/dev/") && !IN_EVERY_CONTAINER.matcher(path).matches())
          .collect(Collectors.toCollection(TreeSet::new));
    } catch (IOException e) {
      // The process has ended.
      return Set.of();
    }
  }

  /** None for a process that has ended. */
  static Map<String, String> variables(ProcessHandle process) {
    try {
      return Stream.of(
              Files.readString(Path.of("/proc/" + process.pid() + "/environ")).split("\0", -1))
          .map(entry -> entry.split("=", 2))
          .filter(pair -> pair.length == 2)
          .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1], (_, last) -> last));
    } catch (IOException e) {
      return Map.of();
    }
  }
}
