package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.core.model.Fingerprint;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Builds the specs and the answers for one CDI kind, such as {@code intel.com/net-pci}. */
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
  public String chooseAnnotationKey(PoolDefinition definition, Scan scan, PoolBuilder pool) {
    String name = vendor + "_" + deviceClass;
    // A pool with periodicUpdateInterval 0 is discovered only once, and so could not reserve the
    // key in later scans.
    if (name.length() <= MAX_ANNOTATION_NAME && definition.rescans()) {
      Observation.AnnotationKey wanted = new Observation.AnnotationKey(ANNOTATION + name);
      if (scan.earlierPoolWith(wanted).isEmpty()) {
        pool.observe(wanted);
        return wanted.key();
      }
    }
    return ANNOTATION + "holdfast_" + Fingerprint.of(definition.name().toString());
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
        Object containerEdits = Json.object().with("deviceNodes", edits);
        entries.add(Json.object().with("name", name).with("containerEdits", containerEdits));
      }
    });
    if (entries.isEmpty()) {
      return Optional.empty();
    }
    Object spec =
        Json.object().with("cdiVersion", "0.5.0").with("kind", toString()).with("devices", entries);
    Path file = directory.resolve(CdiSpecNames.name(this + "/" + owner));
    return Optional.of(new NodeFile(file, Json.compact(spec) + "\n", "rw-r--r--"));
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
