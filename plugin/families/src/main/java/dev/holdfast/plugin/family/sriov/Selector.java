package dev.holdfast.plugin.family.sriov;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One selector object. Values of one key are ORed, and keys are ANDed.
 *
 * @param wanted the keys that filter, none of them empty
 * @param ports the parsed entries of pfNames and rootDevices
 */
record Selector(
    Map<SelectorKey, Set<String>> wanted,
    Map<SelectorKey, List<PortChoice>> ports,
    boolean needVhostNet) {

  /** What a container gets besides the nodes of the device's driver. */
  record Extras(boolean rdma, boolean vdpa, boolean vhostNet) {}

  /** A device of a pool, with the extras of the first selector that matched it. */
  record Member(Candidate device, Extras extras) {}

  Extras extras() {
    return new Extras(
        wanted.containsKey(SelectorKey.IS_RDMA),
        wanted.containsKey(SelectorKey.VDPA_TYPE),
        needVhostNet);
  }

  Set<String> wanted(SelectorKey key) {
    return wanted.getOrDefault(key, Set.of());
  }

  String fingerprint() {
    return wanted + (needVhostNet ? "+vhost" : "");
  }
}
