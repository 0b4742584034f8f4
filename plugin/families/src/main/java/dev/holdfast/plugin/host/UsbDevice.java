package dev.holdfast.plugin.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/** A device on the host's USB; {@code directory} is its path in sysfs. */
public record UsbDevice(
    String directory, int vendor, int product, String serial, int bus, int number) {
  public static final String DIRECTORY = "/sys/bus/usb/devices";

  private static final Pattern ID = Pattern.compile("[0-9a-fA-F]{1,4}");
  private static final HostRead<String, Optional<UsbDevice>> DEVICE =
      HostRead.polled(path -> path, UsbDevice::read);

  /** By bus and then device number, so that the order does not change between scans. */
  public static List<UsbDevice> all(HostView host) {
    return host.names(DIRECTORY).stream()
        .filter(name -> !name.contains(":")) // An interface of a device.
        .flatMap(name -> host.read(DEVICE, DIRECTORY + "/" + name).flatMap(found -> found).stream())
        .sorted(Comparator.comparingInt(UsbDevice::bus).thenComparingInt(UsbDevice::number))
        .toList();
  }

  public String node() {
    return String.format(Locale.ROOT, "/dev/bus/usb/%03d/%03d", bus, number);
  }

  /** As lsusb shows it. */
  public String ids() {
    return hex(vendor) + ":" + hex(product);
  }

  public String label() {
    return "the USB device " + ids() + " at " + node();
  }

  public static String hex(int id) {
    return HexFormat.of().toHexDigits((short) id);
  }

  static Optional<UsbDevice> read(HostFiles files, String path) throws IOException {
    Optional<String> vendor = files.text(path + "/idVendor").filter(ID.asMatchPredicate());
    Optional<String> product = files.text(path + "/idProduct").filter(ID.asMatchPredicate());
    OptionalInt bus = files.number(path + "/busnum");
    OptionalInt number = files.number(path + "/devnum");
    if (vendor.isEmpty() || product.isEmpty() || bus.isEmpty() || number.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new UsbDevice(
            path,
            Integer.parseInt(vendor.get(), 16),
            Integer.parseInt(product.get(), 16),
            serial(files, path),
            bus.getAsInt(),
            number.getAsInt()));
  }

  /** Not stripped: some devices pad their serial, and configs have it padded too. */
  private static String serial(HostFiles files, String path) throws IOException {
    if (!files.exists(path + "/serial")) {
      return "";
    }
    String line = new String(Files.readAllBytes(files.resolve(path + "/serial")), UTF_8);
    return line.endsWith("\n") ? line.substring(0, line.length() - 1) : line;
  }
}
