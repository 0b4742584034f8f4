package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** The device nodes that the drivers of a USB device's interfaces have made. */
public record UsbNodes(List<Node> nodes) {
  /** A kind of node, and the directory that has it in sysfs. */
  public enum Kind {
    TTY("tty"),
    VIDEO("video4linux"),
    HIDRAW("hidraw");

    private final String directory;

    Kind(String directory) {
      this.directory = directory;
    }

    /** As it is written in a file. */
    public String key() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** {@code directory} is its path in sysfs, below its own device whatever takes its name later. */
  public record Node(Kind kind, String path, String directory) {}

  private static final HostRead<String, UsbNodes> NODES =
      HostRead.polled(path -> "the interfaces of " + path, UsbNodes::read);

  // Puts video9 before video10.
  private static final Comparator<String> BY_NUMBER =
      Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

  /** By interface and then by number, an order that stays when the device is plugged in again. */
  public static List<Node> of(HostView host, UsbDevice device, Kind kind) {
    return host.read(NODES, device.directory()).stream()
        .flatMap(found -> found.nodes().stream())
        .filter(node -> node.kind() == kind)
        .toList();
  }

  private static UsbNodes read(HostFiles files, String device) throws IOException {
    List<Node> nodes = new ArrayList<>();
    // An interface has a colon in its name, and a device behind a hub has none.
    for (String usbInterface : children(files, device, name -> name.contains(":"))) {
      // A serial port or a HID device lies between the interface and some kinds of node.
      List<String> owners = new ArrayList<>(List.of(usbInterface));
      owners.addAll(children(files, usbInterface, name -> name.matches("tty.+|.*:.*")));
      for (String owner : owners) {
        for (Kind kind : Kind.values()) {
          for (String directory : children(files, owner + "/" + kind.directory, _ -> true)) {
            String path = "/dev" + directory.substring(directory.lastIndexOf('/'));
            if (files.exists(path)) {
              nodes.add(new Node(kind, path, directory));
            }
          }
        }
      }
    }
    return new UsbNodes(List.copyOf(nodes));
  }

  private static List<String> children(HostFiles files, String directory, Predicate<String> wanted)
      throws IOException {
    return files.names(directory).stream()
        .filter(wanted)
        .sorted(BY_NUMBER)
        .map(name -> directory + "/" + name)
        .toList();
  }
}
