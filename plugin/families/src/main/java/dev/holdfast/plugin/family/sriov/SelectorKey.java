package dev.holdfast.plugin.family.sriov;

/** The keys of a selector object that filter, the cheapest to evaluate first. */
enum SelectorKey {
  VENDORS("vendors"),
  DEVICES("devices"),
  DRIVERS("drivers"),
  PCI_ADDRESSES("pciAddresses"),
  PF_NAMES("pfNames"),
  ROOT_DEVICES("rootDevices"),
  AUX_TYPES("auxTypes"),
  ACPI_INDEXES("acpiIndexes"),
  VDPA_TYPE("vdpaType"),
  IS_RDMA("isRdma"),
  LINK_TYPES("linkTypes"),
  P_KEYS("pKeys"),
  DDP_PROFILES("ddpProfiles");

  private final String key;

  SelectorKey(String key) {
    this.key = key;
  }

  String key() {
    return key;
  }

  boolean appliesTo(DeviceType type) {
    return switch (this) {
      case VENDORS, DEVICES, DRIVERS -> true;
      case PCI_ADDRESSES -> type != DeviceType.AUXILIARY;
      case PF_NAMES, ROOT_DEVICES, IS_RDMA, LINK_TYPES -> type != DeviceType.ACCELERATOR;
      case AUX_TYPES -> type == DeviceType.AUXILIARY;
      case ACPI_INDEXES, VDPA_TYPE, P_KEYS, DDP_PROFILES -> type == DeviceType.NET;
    };
  }

  /** Whether the host cannot read the value while the device is in a pod's namespaces. */
  boolean isHiddenInPod() {
    return this == IS_RDMA || this == LINK_TYPES || this == P_KEYS;
  }
}
