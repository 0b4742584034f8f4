package dev.holdfast.plugin.pool;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What one container gets. The node's {@code files} are written before the kubelet is answered. */
public record Answer(
    Map<String, String> envs,
    List<DeviceNode> devices,
    List<Mount> mounts,
    Map<String, String> annotations,
    List<String> cdiDevices,
    List<NodeFile> files) {
  public static final Answer EMPTY =
      new Answer(Map.of(), List.of(), List.of(), Map.of(), List.of(), List.of());

  /** A character or block device. */
  public record DeviceNode(String hostPath, String containerPath, String permissions) {
    public static DeviceNode at(String path, String permissions) {
      return new DeviceNode(path, path, permissions);
    }
  }

  /** A bind mount. */
  public record Mount(String hostPath, String containerPath, boolean readOnly) {}

  /** Repeats are dropped here, as the kubelet would drop them. */
  public Answer {
    envs = Collections.unmodifiableMap(new TreeMap<>(envs));
    devices = List.copyOf(new LinkedHashSet<>(devices));
    mounts = List.copyOf(new LinkedHashSet<>(mounts));
    annotations = Collections.unmodifiableMap(new TreeMap<>(annotations));
    cdiDevices = List.copyOf(cdiDevices);
    files = List.copyOf(files);
  }

  public Answer withEnvs(Map<String, String> envs) {
    return new Answer(envs, devices, mounts, annotations, cdiDevices, files);
  }

  public Answer withDevices(List<DeviceNode> devices) {
    return new Answer(envs, devices, mounts, annotations, cdiDevices, files);
  }

  public Answer withMounts(List<Mount> mounts) {
    return new Answer(envs, devices, mounts, annotations, cdiDevices, files);
  }

  public Answer withCdi(Map<String, String> annotations, List<String> cdiDevices) {
    return new Answer(envs, devices, mounts, annotations, cdiDevices, files);
  }

  public Answer withFiles(List<NodeFile> files) {
    return new Answer(envs, devices, mounts, annotations, cdiDevices, files);
  }
}
