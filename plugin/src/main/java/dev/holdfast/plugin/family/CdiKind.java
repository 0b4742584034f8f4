package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.model.CdiSpecNames;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.model.NodeFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A class of CDI devices, such as {@code intel.com/net-pci}: its specs, and its answers. */
public record CdiKind(String vendor, String deviceClass) {
  private static final String ANNOTATION = "cdi.k8s.io/";
  private static final int MAX_ANNOTATION_NAME = 63;

  /**
   * A resource's domain may start with a digit, which a CDI vendor may not. It may also be one
   * letter, on which the CDI library up to 1.1.0 panics, inside the container runtime.
   */
  public static CdiKind of(String domain, String deviceClass) {
    boolean usable = domain.length() > 1 && Character.isLetter(domain.charAt(0));
    return new CdiKind(usable ? domain : "holdfast." + domain, deviceClass);
  }

  /**
   * The kubelet keeps one value per key, so only the first pool of a kind gets the replaced
   * plugin's key. Runtimes read every key under cdi.k8s.io alike.
   */
  public String annotationKey(PoolDefinition pool, Scan scan) {
    String shared = vendor + "_" + deviceClass;
    // A pool that is not rescanned could not defend the key in later scans.
    boolean first =
        shared.length() <= MAX_ANNOTATION_NAME
            && pool.rescans()
            && scan.takenBy(ANNOTATION + shared, pool.name()).isEmpty();
    return ANNOTATION
        + (first ? shared : "holdfast_" + CdiSpecNames.digest(pool.name().toString()));
  }

  /** Names the devices both ways, since older kubelets pass on only the annotation. */
  public ContainerAllocation answer(String annotationKey, List<String> devices) {
    List<String> names = devices.stream().map(device -> this + "=" + device).toList();
    return names.isEmpty()
        ? ContainerAllocation.EMPTY
        : ContainerAllocation.EMPTY.withCdi(Map.of(annotationKey, String.join(",", names)), names);
  }

  /**
   * The spec that {@code owner} keeps for these devices. One without nodes would make the whole
   * spec invalid, so it is left out, and there is no spec when none is left.
   */
  public Optional<NodeFile> spec(
      Path directory, String owner, Map<String, List<DeviceNode>> devices) {
    List<Object> entries = new ArrayList<>();
    devices.forEach((name, nodes) -> {
      if (!nodes.isEmpty()) {
        List<Object> edits = nodes.stream().distinct().map(CdiKind::node).toList();
        entries.add(
            Json.object()
                .with("name", name)
                .with("containerEdits", Json.object().with("deviceNodes", edits)));
      }
    });
    if (entries.isEmpty()) {
      return Optional.empty();
    }
    String content =
        Json.compact(
            Json.object()
                .with("cdiVersion", "0.5.0")
                .with("kind", toString())
                .with("devices", entries));
    return Optional.of(
        new NodeFile(
            directory.resolve(CdiSpecNames.name(this + "/" + owner)), content + "\n", "rw-r--r--"));
  }

  @Override
  public String toString() {
    return vendor + "/" + deviceClass;
  }

  private static Object node(DeviceNode node) {
    return Json.object()
        .with("path", node.containerPath())
        .with("hostPath", node.hostPath())
        .with("permissions", node.permissions());
  }
}
