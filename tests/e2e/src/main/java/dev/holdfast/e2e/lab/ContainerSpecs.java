package dev.holdfast.e2e.lab;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** What the container runtime was told about the workload pods' containers. */
public record ContainerSpecs(Lab lab) {
  /** The OCI spec of a pod's main container, with any later update. */
  public JsonValue of(String pod) {
    String id = new Pods(lab).containerId(pod).orElseThrow().replace("containerd://", "");
    return Unchecked.get(() -> Json.parse(lab.exec("ctr", "containers", "info", "--spec", id)));
  }

  public String cpuset(String pod) {
    return of(pod).get("linux", "resources", "cpu", "cpus").text();
  }

  /** By pod, the cpuset that each of its containers started with; "" for none. */
  public Map<String, List<String>> cpusetsAtStart() {
    Map<String, List<String>> found = new TreeMap<>();
    Pattern.compile("(?m)^POD_NAME=(\\S+)(?: cpus:(\\S*))?$")
        .matcher(Unchecked.get(() -> Files.readString(lab.log("cpusets"))))
        .results()
        .forEach(line ->
            found
                .computeIfAbsent(line.group(1), _ -> new ArrayList<>())
                .add(Objects.requireNonNullElse(line.group(2), "")));
    return found;
  }
}
