package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * An RDMA device, such as mlx5_0.
 *
 * @param nodes its character devices, in the order ucm, issm, umad, uverbs
 * @param awaitsUmad whether it would have a umad node if the module ib_umad were loaded
 * @param infiniBand whether a port's link layer is InfiniBand, which shows without an interface
 */
public record RdmaDevice(String name, List<String> nodes, boolean awaitsUmad, boolean infiniBand) {
  /** Shared by all devices. It is there once the module rdma_ucm is loaded. */
  public static final String CONNECTION_MANAGER = "/dev/infiniband/rdma_cm";

  /** It is there once the module ib_umad is loaded. */
  public static final String UMAD_LOADED = "/sys/class/infiniband_mad/abi_version";

  private static final List<String> CLASSES =
      List.of("infiniband_cm", "infiniband_mad", "infiniband_verbs");

  /**
   * The RDMA devices of the device whose sysfs directory this is. Call it from a {@link HostRead}.
   */
  public static List<RdmaDevice> under(HostFiles files, String devicePath) throws IOException {
    List<RdmaDevice> devices = new ArrayList<>();
    for (String name : files.names(devicePath + "/infiniband")) {
      // The classes list every node of the host, so they are searched only as a last resort.
      List<String> nodes = nodes(files, devicePath, name);
      List<String> own = nodes.isEmpty() ? nodes(files, "/sys/class", name) : nodes;
      String directory = devicePath + "/infiniband/" + name;
      boolean lacksUmad = own.stream().noneMatch(node -> node.contains("/umad"));
      devices.add(
          new RdmaDevice(
              name,
              own,
              lacksUmad && awaitsUmad(files, directory),
              isInfiniBand(files, directory)));
    }
    return List.copyOf(devices);
  }

  /** The first node of a kind: "uverbs", "umad", "issm" or "ucm". */
  public Optional<String> node(String kind) {
    return nodes.stream().filter(node -> node.startsWith("/dev/infiniband/" + kind)).findFirst();
  }

  /** Node numbers say nothing about their device; only the ibdev file does. */
  private static List<String> nodes(HostFiles files, String parent, String device)
      throws IOException {
    List<String> nodes = new ArrayList<>();
    for (String kind : CLASSES) {
      for (String name : files.names(parent + "/" + kind)) {
        if (files
            .text(parent + "/" + kind + "/" + name + "/ibdev")
            .filter(device::equals)
            .isPresent()) {
          nodes.add("/dev/infiniband/" + name);
        }
      }
    }
    return List.copyOf(nodes);
  }

  /**
   * Only InfiniBand's management has umad nodes: node types 1 to 3, and not iWARP, usNIC or EFA.
   * With the module loaded, a device that has none will get none.
   */
  private static boolean awaitsUmad(HostFiles files, String directory) {
    return !files.exists(UMAD_LOADED)
        && !files.textIfReadable(directory + "/node_type").orElse("").matches("[4-9]:.*");
  }

  /** Whether the RDMA device whose sysfs directory this is has an InfiniBand port. */
  public static boolean isInfiniBand(HostFiles files, String directory) throws IOException {
    return files.names(directory + "/ports").stream()
        .flatMap(
            port -> files.textIfReadable(directory + "/ports/" + port + "/link_layer").stream())
        .anyMatch("InfiniBand"::equals);
  }
}
