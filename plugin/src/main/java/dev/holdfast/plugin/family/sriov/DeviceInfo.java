package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.model.NodeFile;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The files from which Multus learns about an allocated device. */
final class DeviceInfo {
  private static final int MAX_FILE_NAME = 255;

  private DeviceInfo() {}

  static boolean fitsFileName(ResourceName resource, String id) {
    return name(resource, id).length() <= MAX_FILE_NAME;
  }

  /** Empty if the name cannot be a file's. Multus looks under no other, so none is made up. */
  static Optional<NodeFile> file(
      Path directory, ResourceName resource, String id, DeviceAccess grant) {
    if (!fitsFileName(resource, id)) {
      return Optional.empty();
    }
    String type = grant.vdpa().isPresent() ? "vdpa" : "pci";
    Map<String, Object> details = new LinkedHashMap<>();
    grant
        .vdpa()
        .ifPresent(vdpa -> {
          details.put("parent-device", vdpa.name());
          details.put("driver", vdpa.type());
          vdpa.node().ifPresent(node -> details.put("path", node));
        });
    details.put("pci-address", id);
    if (!grant.rdmaDevices().isEmpty()) {
      details.put("rdma-device", String.join(",", grant.rdmaDevices()));
    }
    String content =
        Json.compact(Json.object().with("type", type).with("version", "1.1.0").with(type, details));
    return Optional.of(new NodeFile(directory.resolve(name(resource, id)), content, "r--r--r--"));
  }

  static String name(ResourceName resource, String id) {
    return resource.domain() + "-" + resource.name() + "-" + id + "-device.json";
  }
}
