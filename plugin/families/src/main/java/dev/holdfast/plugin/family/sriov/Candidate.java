package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.PciIdentity;
import java.util.OptionalInt;
import java.util.Set;

/**
 * A PCI function or a subfunction that a pool could select.
 *
 * @param id the PCI address, or the auxiliary device's name
 * @param pci the function itself, or a subfunction's parent, whose driver it shares
 * @param port the PF of a VF or subfunction; else the function itself
 * @param index the VF's number, or the subfunction's sfnum
 */
record Candidate(String id, PciIdentity pci, String driver, Port port, OptionalInt index) {
  private static final Set<String> UIO_DRIVERS = Set.of("uio", "igb_uio", "uio_pci_generic");

  /** What changes while a device is being configured. A pod that takes it changes none of this. */
  record Setup(String driver, String port, OptionalInt index) {}

  Setup setup() {
    return new Setup(driver, port.address(), index);
  }

  /** Its directory in sysfs. */
  String path() {
    return isSubfunction() ? pci.path() + "/" + id : pci.path();
  }

  boolean hasParent() {
    return !id.equals(port.address());
  }

  boolean usesVfio() {
    return driver.equals("vfio-pci");
  }

  boolean usesUio() {
    return UIO_DRIVERS.contains(driver);
  }

  String label() {
    String bound = driver.isEmpty() ? "" : " on " + driver;
    if (!hasParent()) {
      return port.label() + bound;
    }
    String kind = isSubfunction() ? "subfunction" : "VF";
    String number = index.isPresent() ? " " + index.getAsInt() : "";
    return id + bound + ", " + kind + number + " of " + port.label();
  }

  private boolean isSubfunction() {
    return !id.equals(pci.address());
  }
}
