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
 * @param linkUp enabled, and with a carrier
 * @param bond the bond that it is a member of
 */
public record NetInterface(
    String name, String linkType, boolean enabled, boolean linkUp, Optional<String> bond) {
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
    // The lowest bit of the flags is IFF_UP.
    boolean enabled =
        files
            .textIfReadable(path + "/flags")
            .filter(flags -> !flags.isEmpty())
            .map(flags -> Character.digit(flags.charAt(flags.length() - 1), 16) % 2 != 0)
            .orElse(true);
    // Some working links have the operstate "unknown", so the carrier decides where it can be read.
    boolean linkUp =
        enabled
            && files
                .textIfReadable(path + "/carrier")
                .map("1"::equals)
                .orElseGet(
                    () -> !files.textIfReadable(path + "/operstate").orElse("").endsWith("down"));
    Optional<String> bond =
        files
            .linkName(path + "/master")
            .filter(master -> files.isDirectory("/sys/class/net/" + master + "/bonding"));
    return new NetInterface(name, linkType, enabled, linkUp, bond);
  }
}
