package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.host.PciIdentity;
import dev.holdfast.plugin.syntax.Field;
import java.util.Optional;
import java.util.stream.Stream;

/** A pool's {@code deviceType}. */
enum DeviceType {
  NET("netDevice", "net-pci"),
  ACCELERATOR("accelerator", "net-accel"),
  AUXILIARY("auxNetDevice", "net-sf");

  private final String key;
  private final String cdiClass;

  DeviceType(String key, String cdiClass) {
    this.key = key;
    this.cdiClass = cdiClass;
  }

  static Optional<DeviceType> read(Field field) {
    Optional<String> written = field.text().map(text -> text.isEmpty() ? NET.key : text);
    Optional<DeviceType> type =
        written.flatMap(
            text -> Stream.of(values()).filter(known -> known.key.equals(text)).findFirst());
    if (written.isPresent() && type.isEmpty()) {
      field.error(
          "found " + Text.quote(written.get()) + "; write netDevice, accelerator or auxNetDevice");
    }
    return type;
  }

  String key() {
    return key;
  }

  String cdiClass() {
    return cdiClass;
  }

  /** The first two hex digits of its functions' class. */
  String pciClass() {
    return this == ACCELERATOR ? "12" : "02";
  }

  boolean takes(PciIdentity function) {
    return function.classCode().startsWith(pciClass());
  }

  static Optional<DeviceType> firstThatTakes(PciIdentity function) {
    return Stream.of(values()).filter(type -> type.takes(function)).findFirst();
  }
}
