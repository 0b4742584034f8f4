package dev.holdfast.boot.plan;

import dev.holdfast.common.control.IdDigest;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.vendor.SocketEntry;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What to list for one resource.
 *
 * @param devices the NUMA nodes of each ID, which the Topology Manager needs to admit a pod again
 * @param pods how many pods held its devices
 * @param vendor empty for a resource of Holdfast's plugin
 * @param sameAsLastList whether its plugin's last list had just these IDs
 */
public record Listing(
    String resource,
    Map<String, Set<Long>> devices,
    int pods,
    Answers answers,
    Optional<SocketEntry> vendor,
    boolean sameAsLastList) {
  public HealthyIds healthyIds() {
    return healthyIds(devices.keySet());
  }

  public Set<String> heldIds() {
    return answers.held().keySet().stream().flatMap(Set::stream).collect(Collectors.toSet());
  }

  static HealthyIds healthyIds(Set<String> ids) {
    return new HealthyIds(ids.size(), ids.stream().mapToLong(IdDigest::of).sum());
  }
}
