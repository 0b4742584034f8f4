package dev.holdfast.plugin.core.model;

import dev.holdfast.common.files.AtomicFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What one container gets. The node's {@code files} are written before the kubelet is answered. */
public record ContainerAllocation(
    Map<String, String> envs,
    List<DeviceNode> devices,
    List<Mount> mounts,
    Map<String, String> annotations,
    List<String> cdiDevices,
    List<NodeFile> files) {
  /** A file that another program on the node reads. {@code permissions} is as in "r--r--r--". */
  public record NodeFile(Path path, String content, String permissions) {
    public void write() throws IOException {
      AtomicFiles.replace(path, content, permissions, /* durable= */ false);
    }
  }

  public static final ContainerAllocation EMPTY =
      new ContainerAllocation(Map.of(), List.of(), List.of(), Map.of(), List.of(), List.of());

  /** A character or block device. */
  public record DeviceNode(String hostPath, String containerPath, String permissions) {
    public static DeviceNode at(String path, String permissions) {
      return new DeviceNode(path, path, permissions);
    }
  }

  /** A bind mount. */
  public record Mount(String hostPath, String containerPath, boolean readOnly) {}

  /** Repeats are dropped here, as the kubelet would drop them. */
  public ContainerAllocation {
    envs = Collections.unmodifiableMap(new TreeMap<>(envs));
    devices = List.copyOf(new LinkedHashSet<>(devices));
    mounts = List.copyOf(new LinkedHashSet<>(mounts));
    annotations = Collections.unmodifiableMap(new TreeMap<>(annotations));
    cdiDevices = List.copyOf(cdiDevices);
    files = List.copyOf(files);
  }

  public ContainerAllocation withEnvs(Map<String, String> envs) {
    return new ContainerAllocation(envs, devices, mounts, annotations, cdiDevices, files);
  }

  public ContainerAllocation withDevices(List<DeviceNode> devices) {
    return new ContainerAllocation(envs, devices, mounts, annotations, cdiDevices, files);
  }

  public ContainerAllocation withMounts(List<Mount> mounts) {
    return new ContainerAllocation(envs, devices, mounts, annotations, cdiDevices, files);
  }

  public ContainerAllocation withAnnotations(Map<String, String> annotations) {
    return withCdi(annotations, cdiDevices);
  }

  public ContainerAllocation withCdi(Map<String, String> annotations, List<String> cdiDevices) {
    return new ContainerAllocation(envs, devices, mounts, annotations, cdiDevices, files);
  }

  public ContainerAllocation withFiles(List<NodeFile> files) {
    return new ContainerAllocation(envs, devices, mounts, annotations, cdiDevices, files);
  }
}
