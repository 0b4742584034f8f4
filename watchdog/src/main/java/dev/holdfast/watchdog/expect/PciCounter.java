package dev.holdfast.watchdog.expect;

import dev.holdfast.common.files.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Counts PCI functions. The kernel caches vendor and class, so these reads do not block. */
public final class PciCounter {
  private record Kind(String vendor, String classCode) {
    boolean matches(String vendorId, String classPrefix) {
      return vendor.equals("0x" + vendorId) && classCode.startsWith("0x" + classPrefix);
    }
  }

  private final Path devices;
  private final Map<String, Kind> known = new HashMap<>();

  public PciCounter(Path hostRoot) {
    this.devices = hostRoot.resolve("sys/bus/pci/devices");
  }

  /** Empty if the bus cannot be read. */
  Optional<Integer> count(String vendor, String classPrefix) {
    if (!Files.isDirectory(devices)) {
      return Optional.empty();
    }
    try {
      List<String> addresses = Directories.names(devices);
      known.keySet().retainAll(new HashSet<>(addresses));
      for (String address : addresses) {
        if (!known.containsKey(address)) {
          known.put(address, new Kind(read(address, "vendor"), read(address, "class")));
        }
      }
    } catch (IOException e) {
      return Optional.empty();
    }
    long count = known.values().stream().filter(kind -> kind.matches(vendor, classPrefix)).count();
    return Optional.of((int) count);
  }

  private String read(String address, String file) throws IOException {
    return Files.readString(devices.resolve(address).resolve(file)).strip();
  }
}
