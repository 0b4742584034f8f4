package dev.holdfast.simulation;

import dev.holdfast.plugin.core.model.Targets;
import dev.holdfast.plugin.core.model.Targets.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A node's devices, and the numbered device node that each has at the moment. */
final class ModelHardware {
  static final String VFIO = "/dev/vfio/";
  static final String VERBS = "/dev/infiniband/uverbs";
  static final String SERIAL = "/dev/ttyUSB";
  static final List<String> VFIO_VFS = List.of("vf0", "vf1", "vf2", "vf3");
  static final List<String> RDMA_VFS = List.of("vf4", "vf5");
  static final List<String> PORTS = List.of("pf0", "pf1");
  static final List<String> SERIAL_PORTS = List.of("usb0", "usb1");

  /** By device. One that is unplugged has none, and the VFs of one IOMMU group have the same. */
  final Map<String, String> nodes = new TreeMap<>();

  ModelHardware() {
    number(VFIO, VFIO_VFS);
    number(VERBS, rdmaDevices());
    number(SERIAL, SERIAL_PORTS);
  }

  static List<String> rdmaDevices() {
    return Stream.concat(PORTS.stream(), RDMA_VFS.stream()).toList();
  }

  void swap(String one, String other) {
    nodes.put(one, nodes.put(other, nodes.get(one)));
  }

  /** Unplugs a serial port, or plugs it in under the lowest free number. */
  void replug(String port) {
    if (nodes.remove(port) == null) {
      nodes.put(port, nodes.containsValue(SERIAL + 0) ? SERIAL + 1 : SERIAL + 0);
    }
  }

  Set<String> behind(String node) {
    Set<String> devices = new TreeSet<>();
    nodes.forEach((device, own) -> {
      if (own.equals(node)) {
        devices.add(device);
      }
    });
    return devices;
  }

  Targets targets(List<String> names) {
    Map<String, Target> found = new HashMap<>();
    for (String name : names) {
      if (name.startsWith("/")) {
        Set<String> devices = behind(name);
        found.put(name, new Target(name, devices, !devices.isEmpty()));
      }
    }
    return new Targets(found, "");
  }

  private void number(String prefix, List<String> devices) {
    devices.forEach(device -> nodes.put(device, prefix + devices.indexOf(device)));
  }
}
