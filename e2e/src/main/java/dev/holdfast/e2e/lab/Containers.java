package dev.holdfast.e2e.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The node's running containers, read from their processes and not from the kubelet. */
public record Containers(Lab lab) {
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

  public void requireNoDeviceInTwo() {
    holders()
        .forEach((hardware, pods) -> {
          if (pods.size() > 1) {
            throw new AssertionError(
                "two running containers have the same device: " + hardware + " is in " + pods);
          }
        });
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
