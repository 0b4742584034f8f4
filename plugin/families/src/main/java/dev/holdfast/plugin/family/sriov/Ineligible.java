package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.PciIdentity;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The functions that the selector of an empty pool names, and why the pool cannot have them. */
final class Ineligible {
  private final Map<String, List<Candidate>> byReason = new LinkedHashMap<>();
  private final DeviceType type;
  private final SelectorMatch match;
  private final HostView host;

  /** The keys that name hardware, and that no candidate matches. */
  private final List<SelectorKey> unmatched;

  private boolean namesChildlessPort;

  Ineligible(DeviceType type, PciInventory candidates, SelectorMatch match, HostView host) {
    this.type = type;
    this.match = match;
    this.host = host;
    this.unmatched =
        Stream.of(
                SelectorKey.DEVICES,
                SelectorKey.PCI_ADDRESSES,
                SelectorKey.PF_NAMES,
                SelectorKey.ROOT_DEVICES)
            .filter(key -> !match.selector().wanted(key).isEmpty() && !match.matchesAny(key))
            .toList();
    candidates.driverless().stream()
        .filter(device -> isNamed(device) || (!device.hasParent() && portKey(device).isPresent()))
        .forEach(device -> add(device, "no driver is bound to it"));
    for (Candidate parent : candidates.parents()) {
      if (type == DeviceType.AUXILIARY && candidates.childrenOf(parent.id()).isEmpty()) {
        if (isNamed(parent) || portKey(parent).isPresent()) {
          addChildless(parent);
        }
      } else if (isNamed(parent)) {
        add(
            parent,
            "it has "
                + (type == DeviceType.NET ? "VFs" : "subfunctions")
                + ", and only those are offered");
      }
      addIfUnnamed(parent);
    }
    for (Candidate device : candidates.all()) {
      if (device.hasParent()) {
        portKey(device)
            .ifPresent(key -> add(device, "its number is not among those in " + key.key()));
      } else {
        portKey(device).ifPresent(_ -> addChildless(device));
        addIfUnnamed(device);
      }
    }
    candidates
        .ofOtherClasses(this::mayBeMeant)
        .filter(device -> match.mismatches(device).count() < match.selector().wanted().size())
        .filter(this::isNamed)
        .forEach(device -> add(device, wrongClass(device.pci())));
  }

  /** One line for each reason, with the first function that it applies to. */
  List<String> reasons() {
    return byReason.entrySet().stream()
        .map(each ->
            "left "
                + Text.some(each.getValue().stream().map(Candidate::label).toList(), 1)
                + ": "
                + each.getKey())
        .toList();
  }

  /**
   * Whether the selector names a PF that has no VFs or subfunctions. The devices that its other
   * keys describe then do not exist yet.
   */
  boolean namesChildlessPort() {
    return namesChildlessPort;
  }

  private void add(Candidate device, String reason) {
    byReason.computeIfAbsent(reason, _ -> new ArrayList<>()).add(device);
  }

  /**
   * Whether the selector means this function: all keys match it, or a key that names hardware
   * matches it and no candidate.
   */
  private boolean isNamed(Candidate device) {
    return unmatched.stream().anyMatch(key -> match.matches(key, device))
        || match
            .mismatches(device)
            .allMatch(key -> key == SelectorKey.DRIVERS && device.driver().isEmpty());
  }

  /** The key that names the function as a PF, or names its PF, and matches nothing. */
  private Optional<SelectorKey> portKey(Candidate device) {
    return unmatched.stream().filter(key -> match.namesPortOf(key, device)).findFirst();
  }

  private void addChildless(Candidate port) {
    namesChildlessPort |= portKey(port).isPresent();
    if (type == DeviceType.AUXILIARY) {
      add(port, "it has no subfunctions; if its driver supports them, create them with devlink");
    } else if (VfLayout.of(host, port.pci()).filter(VfLayout::canHaveVfs).isPresent()) {
      add(port, "it has no VFs; create them through its sriov_numvfs");
    } else {
      add(
          port,
          "it has no VFs and no sriov_totalvfs, so it is itself a VF or its SR-IOV is off; to offer"
              + " the function itself, select it with pciAddresses");
    }
  }

  private void addIfUnnamed(Candidate port) {
    if (unmatched.contains(SelectorKey.PF_NAMES)
        && port.port().names().isEmpty()
        && DeviceAttributes.values(host, SelectorKey.LINK_TYPES, port).contains("infiniband")) {
      add(
          port,
          "its InfiniBand port has no interface; load the module ib_ipoib, or use rootDevices");
    }
  }

  private String wrongClass(PciIdentity function) {
    return "its PCI class is "
        + function.classCode().substring(0, 4)
        + ", and the deviceType "
        + type.key()
        + " takes only class "
        + type.pciClass()
        + "; "
        + DeviceType.firstThatTakes(function)
            .map(other -> "set deviceType to " + other.key())
            .orElse("no deviceType takes that class");
  }

  /** A vendor alone would also name its bridges and memory controllers. */
  private boolean mayBeMeant(PciIdentity id) {
    Selector selector = match.selector();
    return selector.wanted(SelectorKey.DEVICES).contains(id.device())
        || selector.wanted(SelectorKey.PCI_ADDRESSES).contains(id.address())
        || DeviceType.firstThatTakes(id).isPresent()
        || (selector.wanted(SelectorKey.DEVICES).isEmpty()
            && !selector.wanted(SelectorKey.DRIVERS).isEmpty());
  }
}
