package dev.holdfast.boot.plan;

import dev.holdfast.common.control.IdDigest;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.vendor.SocketEntry;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import java.util.List;
import java.util.Optional;

/**
 * What to list for one resource.
 *
 * @param podUids the pods that held its devices
 * @param vendor empty for a resource of Holdfast's plugin
 * @param othersMayListTheSame whether a plugin that does not call Release may send just these IDs,
 *     so that the kubelet's checkpoint would not show its arrival
 */
public record Listing(
    ResourceName name,
    Devices devices,
    List<String> podUids,
    Answers answers,
    Optional<SocketEntry> vendor,
    boolean othersMayListTheSame) {
  public String resource() {
    return name.toString();
  }

  /** Only another vendor's answers need the kubelet to choose certain IDs. */
  public Allocator allocator() {
    return vendor.isPresent() ? new Answers.Whole(answers) : answers;
  }

  public HealthyIds healthyIds() {
    return healthyIds(devices);
  }

  static HealthyIds healthyIds(Devices devices) {
    return new HealthyIds(
        devices.size(), devices.list().stream().map(Device::id).mapToLong(IdDigest::of).sum());
  }
}
