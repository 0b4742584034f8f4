package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A usable vDPA device.
 *
 * @param node its character device, which only the type vhost has
 */
record Vdpa(String name, String type, Optional<String> node) {
  static final String VHOST = "vhost";
  static final String VIRTIO = "virtio";

  private static final String DEVICES = "/sys/bus/vdpa/devices";
  private static final HostRead<String, Map<String, Vdpa>> ALL =
      HostRead.polled(_ -> "the vDPA devices", (files, _) -> readAll(files));

  static Optional<Vdpa> of(HostView host, String address) {
    return host.read(ALL).map(all -> all.get(address));
  }

  /** The function's first one. This opens no attribute, so Allocate may call it. */
  static Optional<Vdpa> under(HostFiles files, String functionPath) throws IOException {
    for (String child : files.names(functionPath)) {
      if (files.exists(DEVICES + "/" + child)) {
        return read(files, child);
      }
    }
    return Optional.empty();
  }

  private static Optional<Vdpa> read(HostFiles files, String name) throws IOException {
    String path = DEVICES + "/" + name;
    return switch (files.linkName(path + "/driver").orElse("")) {
      case "virtio_vdpa" -> Optional.of(new Vdpa(name, VIRTIO, Optional.empty()));
      case "vhost_vdpa" ->
          files.names(path).stream()
              .filter(child -> child.contains("vhost-vdpa"))
              .map(child -> "/dev/" + child)
              .filter(files::exists)
              .findFirst()
              .map(node -> new Vdpa(name, VHOST, Optional.of(node)));
      default -> Optional.empty();
    };
  }

  private static Map<String, Vdpa> readAll(HostFiles files) throws IOException {
    Set<String> functions = new HashSet<>();
    Map<String, Vdpa> byAddress = new HashMap<>();
    for (String name : files.names(DEVICES)) {
      List<String> parents = files.realParents(DEVICES + "/" + name);
      if (!parents.isEmpty() && functions.add(parents.getFirst())) {
        read(files, name).ifPresent(device -> byAddress.put(parents.getFirst(), device));
      }
    }
    return byAddress;
  }
}
