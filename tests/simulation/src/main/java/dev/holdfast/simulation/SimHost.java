package dev.holdfast.simulation;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.api.Hardware;
import dev.holdfast.plugin.core.api.Preparer;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOrigin;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.proto.control.NodeFault;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The simulated plugin's own part: it finds the pools of its pod's config on the model's hardware.
 */
final class SimHost implements Scanner, Hardware, Preparer {
  private final SimPod pod;
  private final SimNode node;
  private List<Object> scanned = List.of();

  SimHost(SimPod pod) {
    this.pod = pod;
    this.node = pod.installation.node;
  }

  @Override
  public List<Pool> scan(History history) {
    scanned = List.of(pod.config, List.copyOf(node.unhealthy));
    SimConfig config = pod.config;
    boolean noSysfs = pod.defect == SimPod.Defect.NO_SYS;
    List<Pool> found = new ArrayList<>();
    config
        .pools()
        .forEach((name, hardware) -> {
          List<String> selected = noSysfs ? List.of() : hardware;
          Devices devices =
              new Devices.Listed(
                  selected.stream()
                      .map(piece ->
                          new Device(
                              SimConfig.idOf(piece),
                              !node.unhealthy.contains(piece),
                              Device.Attributes.NONE))
                      .toList());
          found.add(
              pool(
                  name,
                  hardware.toString(),
                  devices,
                  selected.stream().map(SimConfig::grantOf).toList()));
        });
    if (config.slots() > 0) {
      int slots = noSysfs || config.typo() ? 0 : config.slots();
      Devices devices =
          new Devices.Numbered(slots, node.unhealthy.contains(SimConfig.SHARED) ? 0 : slots);
      found.add(pool(SimConfig.SHARED, config.slots() + "/" + config.typo(), devices, List.of()));
    }
    return found;
  }

  @Override
  public boolean isUnchanged() {
    return scanned.equals(List.of(pod.config, node.unhealthy));
  }

  @Override
  public Result prepare(Snapshot snapshot, boolean serving) {
    return new Result(
        pod.defect == SimPod.Defect.NO_SYS
            ? List.of(Preparer.fault(NodeFault.Kind.HOST_MOUNT_MISSING, "no /sys"))
            : List.of(),
        allocateObstacles());
  }

  /** The exclusive pools write a file for each device. */
  Map<String, String> allocateObstacles() {
    Map<String, String> obstacles = new TreeMap<>();
    if (node.closedDirectories > 0 || pod.defect == SimPod.Defect.READ_ONLY_DIRECTORY) {
      pod.config.pools().keySet().forEach(name -> obstacles.put(name, "Permission denied"));
    }
    return obstacles;
  }

  private Pool pool(String name, String fingerprint, Devices devices, List<Grant> grants) {
    Allocator allocator =
        _ -> {
          if (allocateObstacles().containsKey(name)) {
            throw new IOException("Permission denied");
          }
          return ContainerAllocation.EMPTY;
        };
    return Pool.of(ResourceName.parse(name), devices, allocator, grants)
        .withOrigin(new PoolOrigin(fingerprint, Location.of("config"), PoolOrigin.Loss.NONE, 0));
  }
}
