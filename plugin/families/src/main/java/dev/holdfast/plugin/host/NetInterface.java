package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A network interface in the host's namespace.
 *
 * @param linkType "ether", "infiniband", or empty if unknown
 * @param enabled set up by an administrator
 * @param bond the bond that it is a member of
 */
public record NetInterface(String name, String linkType, boolean enabled, Optional<String> bond) {
  private static final Pattern PHYSICAL = Pattern.compile("p[0-9]+");
  private static final Pattern VIRTIO = Pattern.compile("virtio[0-9]+");

  /**
   * The directory that lists a device's interfaces. The driver virtio_net binds to a child of the
   * PCI function, so its interfaces are one level further down.
   */
  public static String directory(HostFiles files, String devicePath) throws IOException {
    String own = devicePath + "/net";
    return files.exists(own)
        ? own
        : files.names(devicePath).stream()
            .filter(VIRTIO.asMatchPredicate())
            .findFirst()
            .map(child -> devicePath + "/" + child + "/net")
            .orElse(own);
  }

  /**
   * The interfaces of the device whose sysfs directory this is. Call it from a {@link HostRead}.
   */
  public static List<NetInterface> under(HostFiles files, String devicePath) throws IOException {
    List<NetInterface> interfaces = new ArrayList<>();
    String directory = directory(files, devicePath);
    for (String name : files.names(directory)) {
      interfaces.add(read(files, directory + "/" + name, name));
    }
    return List.copyOf(interfaces);
  }

  /** The link type that an interface's {@code type} attribute stands for; empty if unknown. */
  public static String linkTypeOf(String type) {
    return switch (type) {
      case "1" -> "ether";
      case "32" -> "infiniband";
      default -> "";
    };
  }

  /** The interface whose sysfs directory this is. Call it from a {@link HostRead}. */
  public static NetInterface read(HostFiles files, String path, String name) throws IOException {
    String linkType = linkTypeOf(files.text(path + "/type").orElse(""));
    Optional<String> bond =
        files
            .linkName(path + "/master")
            .filter(master -> files.isDirectory("/sys/class/net/" + master + "/bonding"));
    return new NetInterface(name, linkType, isEnabled(files, path), bond);
  }

  /**
   * The names of a function's own interfaces. In switchdev mode the representors of its VFs are
   * interfaces of a PF too, and this leaves them out.
   */
  public static List<String> uplinks(HostFiles files, String devicePath) throws IOException {
    String directory = directory(files, devicePath);
    List<String> names = files.names(directory);
    for (String name : names.size() < 2 ? List.<String>of() : names) {
      String path = directory + "/" + name;
      if (!files.textIfReadable(path + "/phys_switch_id").orElse("").isEmpty()
          && files.textIfReadable(path + "/phys_port_name").stream()
              .allMatch(PHYSICAL.asMatchPredicate())) {
        return List.of(name);
      }
    }
    return names;
  }

  /**
   * Some working links have the operstate "unknown", so the carrier decides where it can be read.
   */
  static boolean hasCarrier(HostFiles files, String path) {
    return isEnabled(files, path)
        && files
            .textIfReadable(path + "/carrier")
            .map("1"::equals)
            .orElseGet(
                () -> !files.textIfReadable(path + "/operstate").orElse("").endsWith("down"));
  }

  /** The lowest bit of the flags is IFF_UP. */
  private static boolean isEnabled(HostFiles files, String path) {
    return files
        .textIfReadable(path + "/flags")
        .filter(flags -> !flags.isEmpty())
        .map(flags -> Character.digit(flags.charAt(flags.length() - 1), 16) % 2 != 0)
        .orElse(true);
  }
}
