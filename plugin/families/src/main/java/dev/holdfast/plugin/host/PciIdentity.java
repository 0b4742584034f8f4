package dev.holdfast.plugin.host;

import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The attributes of a PCI function that never change. IDs are lower-case hex: four digits each, and
 * six for the class.
 */
public record PciIdentity(String address, String vendor, String device, String classCode) {
  public static final String DEVICES = "/sys/bus/pci/devices";
  private static final Pattern MODALIAS =
      Pattern.compile(
          "pci:v0000(\\w{4})d0000(\\w{4})sv\\w{8}sd\\w{8}bc(\\w\\w)sc(\\w\\w)i(\\w\\w)");
  private static final HostRead<String, PciIdentity> IDENTITY =
      HostRead.constant(address -> "the PCI function " + address, PciIdentity::read);

  /** Every readable function on the bus, in address order. */
  public static List<PciIdentity> all(HostView host) {
    return host.names(DEVICES).stream()
        .flatMap(address -> host.read(IDENTITY, address).stream())
        .toList();
  }

  /** The function's directory in sysfs. */
  public String path() {
    return DEVICES + "/" + address;
  }

  public boolean isNetwork() {
    return classCode.startsWith("02");
  }

  /** The same hardware after a reboot has the same key, whatever its interface is called then. */
  public String key() {
    return address + " (" + vendor + ":" + device + ")";
  }

  private static PciIdentity read(HostFiles files, String address) throws IOException {
    String path = DEVICES + "/" + address;
    Matcher alias =
        MODALIAS.matcher(files.text(path + "/modalias").orElse("").toLowerCase(Locale.ROOT));
    if (alias.matches()) {
      return new PciIdentity(
          address,
          alias.group(1),
          alias.group(2),
          alias.group(3) + alias.group(4) + alias.group(5));
    }
    return new PciIdentity(
        address,
        hex(files, path + "/vendor", 4),
        hex(files, path + "/device", 4),
        hex(files, path + "/class", 6));
  }

  private static String hex(HostFiles files, String path, int digits) throws IOException {
    String text = files.text(path).orElse("").toLowerCase(Locale.ROOT);
    if (!text.matches("0x[0-9a-f]{" + digits + "}")) {
      throw new IOException(path + " holds " + Text.quote(text));
    }
    return text.substring(2);
  }
}
