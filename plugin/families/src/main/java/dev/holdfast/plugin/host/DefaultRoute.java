package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The devices that the node's IPv4 default routes leave through.
 *
 * @param readable false if the host's routing table is not mounted
 * @param interfaceByDevice from a PCI address or an auxiliary device's name to the route's
 *     interface
 */
public record DefaultRoute(boolean readable, Map<String, String> interfaceByDevice) {
  public static final String TABLE = "/proc/1/net/route";
  private static final Pattern DEVICE =
      Pattern.compile("[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]|\\w+\\.\\w+\\.[0-9]+");
  private static final Pattern BLANKS = Pattern.compile("\\s+");
  private static final String LOWER = "lower_";
  private static final HostRead<String, DefaultRoute> ROUTES =
      HostRead.polled(_ -> "the node's routes", (files, _) -> read(files));

  public static DefaultRoute of(HostView host) {
    return host.read(ROUTES).orElse(new DefaultRoute(false, Map.of()));
  }

  /** The default routes of the host's table, a line each; empty if the table is not mounted. */
  public static Optional<List<String>> lines(HostFiles files) {
    return files
        .textIfReadable(TABLE)
        .or(() -> files.textIfReadable("/proc/net/route"))
        .map(table -> table.lines().filter(DefaultRoute::isDefault).toList());
  }

  /** The columns are the interface, the destination and, in eighth place, the mask. */
  private static boolean isDefault(String line) {
    String[] columns = BLANKS.split(line.strip(), -1);
    return columns.length >= 8 && columns[1].equals("00000000") && columns[7].equals("00000000");
  }

  private static DefaultRoute read(HostFiles files) throws IOException {
    Optional<List<String>> table = lines(files);
    Map<String, String> interfaceByDevice = new HashMap<>();
    for (String line : table.orElse(List.of())) {
      String name = BLANKS.split(line.strip(), 2)[0];
      devicesUnder(files, name, new HashSet<>())
          .forEach(device -> interfaceByDevice.putIfAbsent(device, name));
    }
    return new DefaultRoute(table.isPresent(), Map.copyOf(interfaceByDevice));
  }

  /** Follows a bond, a bridge or a VLAN down to its ports. */
  private static List<String> devicesUnder(HostFiles files, String name, Set<String> visited)
      throws IOException {
    String path = "/sys/class/net/" + name;
    List<String> devices = new ArrayList<>();
    if (!visited.add(name) || !files.exists(path)) {
      return devices;
    }
    // The interface's directory is <device>/net/<name>; virtio puts one more level in between.
    List<String> parents = files.realParents(path);
    parents.stream().limit(3).filter(DEVICE.asMatchPredicate()).findFirst().ifPresent(devices::add);
    for (String entry : files.names(path)) {
      if (entry.startsWith(LOWER)) {
        devices.addAll(devicesUnder(files, entry.substring(LOWER.length()), visited));
      }
    }
    return devices;
  }
}
