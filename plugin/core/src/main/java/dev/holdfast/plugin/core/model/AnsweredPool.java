package dev.holdfast.plugin.core.model;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Builds a pool from its devices and its allocator, by asking the allocator what each device gives.
 */
final class AnsweredPool {
  private static final Pattern UNDER_HOST_ROOT = Pattern.compile("/host/(dev|sys)(/.*)?");
  private static final Pattern PERMISSIONS = Pattern.compile("[rwm]+");

  private AnsweredPool() {}

  /**
   * Device nodes that come with several IDs are shared. Those that come with one ID are exclusive.
   */
  static Pool of(ResourceName name, Devices devices, Allocator allocator) throws IOException {
    checkIds(name, devices);
    Map<List<String>, List<String>> idsByNodes = new LinkedHashMap<>();
    Map<String, String> faults = new LinkedHashMap<>();
    for (Device device : devices.list().stream().filter(Device::healthy).toList()) {
      try {
        List<String> nodes = nodesIn(allocator.answer(List.of(device.id())));
        idsByNodes.computeIfAbsent(nodes, _ -> new ArrayList<>()).add(device.id());
      } catch (IOException e) {
        faults.put(
            device.id(),
            "Allocate would fail for " + Text.quote(device.id()) + ": " + Text.cause(e));
      }
    }
    idsByNodes.remove(List.of());
    List<Grant> grants = new ArrayList<>();
    idsByNodes.forEach((nodes, ids) ->
        grants.add(
            new Grant(
                nodes.getFirst(),
                ids.size() > 1 ? Grant.Kind.SHARED : Grant.Kind.NODES,
                ids,
                nodes)));
    Pool pool = Pool.of(name, devices, allocator, grants);
    if (faults.isEmpty()) {
      return pool;
    }
    return pool.withDevices(
        new Devices.Listed(
            devices.list().stream()
                .map(device -> faults.containsKey(device.id()) ? device.unhealthy() : device)
                .toList()),
        Text.shorten(Text.some(faults.values(), 2), Pool.Report.MAX_SHORTFALL));
  }

  private static void checkIds(ResourceName name, Devices devices) throws IOException {
    if (!DeviceListSize.fits(devices)) {
      throw new IOException(name + ": " + DeviceListSize.excess(devices));
    }
    Set<String> ids = new HashSet<>();
    for (Device device : devices.list()) {
      if (!ids.add(device.id())) {
        throw new IOException(
            name
                + " has the ID "
                + Text.quote(device.id())
                + " twice; give each device an ID of its own");
      }
    }
  }

  /** Fails on an answer that the kubelet would accept, and with which no container could start. */
  private static List<String> nodesIn(ContainerAllocation answer) throws IOException {
    for (ContainerAllocation.Mount mount : answer.mounts()) {
      checkHostPath(mount.hostPath());
    }
    for (ContainerAllocation.DeviceNode node : answer.devices()) {
      checkHostPath(node.hostPath());
      if (!PERMISSIONS.matcher(node.permissions()).matches()) {
        throw new IOException(
            Text.quote(node.hostPath())
                + " has the permissions "
                + Text.quote(node.permissions())
                + "; use the letters r, w and m");
      }
    }
    return answer.devices().stream().map(ContainerAllocation.DeviceNode::hostPath).toList();
  }

  private static void checkHostPath(String path) throws IOException {
    if (UNDER_HOST_ROOT.matcher(path).matches()) {
      throw new IOException(
          Text.quote(path)
              + " is a path in the plugin's container; give the host's path, without /host");
    }
  }
}
