package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.NearestMiss;
import dev.holdfast.plugin.family.NearestMiss.Obstacle;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.PciIdentity;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Names the PCI function that came nearest to an empty pool, whether it was a candidate or not. */
record NearestFunction(DeviceType type, PciInventory candidates, HostView host) {
  void report(List<SelectorMatch> matches, PoolBuilder pool) {
    NearestMiss nearest = new NearestMiss();
    for (SelectorMatch match : matches) {
      for (Candidate device : candidates.all()) {
        add(nearest, match, device, Optional.empty());
      }
      for (Candidate device : candidates.driverless()) {
        add(nearest, match, device, Optional.of("no driver is bound to it"));
      }
      for (Candidate device : candidates.parents()) {
        // If the selector names it as a PF, its children have been compared, or it has none.
        if (candidates.childrenOf(device.id()).isEmpty()
            || match.mismatches(device).noneMatch(key -> match.namesPortOf(key, device))) {
          add(nearest, match, device, Optional.of(whyNotItself(device)));
        }
      }
      candidates
          .ofOtherClasses(id -> mayBeMeant(match.selector(), id))
          .filter(device -> match.mismatches(device).count() < match.selector().wanted().size())
          .forEach(device -> add(nearest, match, device, Optional.of(wrongClass(device))));
    }
    nearest.report(pool);
  }

  private void add(
      NearestMiss nearest, SelectorMatch match, Candidate device, Optional<String> ineligible) {
    List<Obstacle> obstacles = new ArrayList<>();
    match
        .mismatches(device)
        .filter(key -> ineligible.isEmpty() || !isImplied(key, match, device))
        .forEach(key -> obstacles.add(obstacle(key, match, device)));
    ineligible.map(Obstacle::of).ifPresent(obstacles::add);
    Set<String> profiles = match.selector().wanted(SelectorKey.DDP_PROFILES);
    if (obstacles.isEmpty() && !profiles.isEmpty()) {
      obstacles.add(
          Obstacle.of(
              "ddpProfiles wants " + Text.some(profiles, 3) + " and its port has not loaded that"));
    }
    nearest.add(device::label, obstacles);
  }

  /** Whether a key fails only for the reason that makes the function no candidate. */
  private static boolean isImplied(SelectorKey key, SelectorMatch match, Candidate device) {
    return (key == SelectorKey.DRIVERS && device.driver().isEmpty())
        || (!device.hasParent() && match.namesPortOf(key, device));
  }

  private Obstacle obstacle(SelectorKey key, SelectorMatch match, Candidate device) {
    Set<String> wanted = match.selector().wanted(key);
    if (match.namesPortOf(key, device)) {
      return Obstacle.of(
          device.hasParent()
              ? "its number is not among those in " + key.key() + ", " + Text.some(wanted, 3)
              : noChildren());
    }
    return key == SelectorKey.IS_RDMA
        ? Obstacle.of("isRdma is set and it has no RDMA device")
        : Obstacle.mismatch(key.key(), wanted, DeviceAttributes.values(host, key, device));
  }

  private String whyNotItself(Candidate parent) {
    boolean hasVfs = type == DeviceType.NET;
    if (!hasVfs && candidates.childrenOf(parent.id()).isEmpty()) {
      return noChildren();
    }
    return "it has " + (hasVfs ? "VFs" : "subfunctions") + ", and only those are offered";
  }

  private String noChildren() {
    return type == DeviceType.AUXILIARY
        ? "it has no subfunctions; create them with devlink"
        : "it has no VFs; create them through its sriov_numvfs";
  }

  private String wrongClass(Candidate device) {
    String advice =
        DeviceType.firstThatTakes(device.pci())
            .map(other -> "set deviceType to " + other.key())
            .orElse("no deviceType takes that class");
    return "its PCI class is "
        + device.pci().classCode().substring(0, 4)
        + ", and the deviceType "
        + type.key()
        + " takes only class "
        + type.pciClass()
        + "; "
        + advice;
  }

  /** A vendor alone would also name its bridges and memory controllers. */
  private static boolean mayBeMeant(Selector selector, PciIdentity id) {
    return selector.wanted(SelectorKey.DEVICES).contains(id.device())
        || selector.wanted(SelectorKey.PCI_ADDRESSES).contains(id.address())
        || DeviceType.firstThatTakes(id).isPresent()
        || (selector.wanted(SelectorKey.DEVICES).isEmpty()
            && !selector.wanted(SelectorKey.DRIVERS).isEmpty());
  }
}
