package dev.holdfast.plugin.family.rdma;

import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.host.PciIdentity;
import dev.holdfast.plugin.syntax.Field;
import java.util.List;
import java.util.Optional;

/** The keys under {@code selectors}. Values of one key are ORed, and keys are ANDed. */
enum RdmaSelector {
  VENDORS("vendors"),
  DEVICE_IDS("deviceIDs"),
  DRIVERS("drivers"),
  IF_NAMES("ifNames"),
  LINK_TYPES("linkTypes");

  private final String key;

  RdmaSelector(String key) {
    this.key = key;
  }

  String key() {
    return key;
  }

  Optional<String> read(Field field) {
    return switch (this) {
      case VENDORS, DEVICE_IDS -> Selectors.pciId(field);
      case LINK_TYPES -> Selectors.linkType(field);
      case DRIVERS -> Selectors.driver(field);
      case IF_NAMES -> field.text().map(name -> Selectors.interfaceName(field, name));
    };
  }

  List<String> valuesOf(Adapter adapter) {
    return switch (this) {
      case VENDORS -> adapter.pci().map(PciIdentity::vendor).stream().toList();
      case DEVICE_IDS -> adapter.pci().map(PciIdentity::device).stream().toList();
      case DRIVERS -> List.of(adapter.driver());
      case IF_NAMES -> adapter.interfaceNames();
      case LINK_TYPES -> adapter.linkTypes();
    };
  }
}
